"""The functions that an expression may call. Each depends on its arguments alone.

They are listed by name, since DuckDB's own marks do not tell `year` from `now`, and since a new release may add any.
"""

_OPERATORS = "+ - * / // % ^ ** & | << >> ~ @ || ^@ ~~ !~~ ~~* !~~* ~~~"
_NUMBERS = """
    abs acos asin atan atan2 cbrt ceil ceiling cos degrees exp floor fmod gcd greatest isfinite isinf isnan lcm least
    ln log log10 log2 mod pi pow power radians round round_even sign sin sqrt tan trunc xor
"""
_TEXT = """
    ascii char_length chr concat concat_ws contains ends_with hash ilike_escape instr jaro_winkler_similarity left len
    length levenshtein like_escape lower lpad ltrim md5 not_ilike_escape not_like_escape position prefix
    regexp_extract regexp_extract_all regexp_full_match regexp_matches regexp_replace repeat replace reverse right rpad
    rtrim sha256 split split_part starts_with string_split strip_accents strlen strpos substr substring suffix
    translate trim upper
"""
_TIMES = """
    date_add date_diff date_part date_sub date_trunc datediff datepart datetrunc day dayname dayofmonth dayofweek
    dayofyear epoch epoch_ms hour isodow isoyear last_day make_date make_time make_timestamp minute month monthname
    quarter second strftime strptime time_bucket timezone to_days to_hours to_microseconds to_milliseconds to_minutes
    to_months to_quarters to_seconds to_timestamp to_weeks to_years try_strptime week weekday weekofyear year yearweek
"""
_LISTS = "array_length list_contains list_extract list_has_all list_has_any list_position list_value"
_OTHERS = "if nullif row typeof"
_AGGREGATES = """
    approx_count_distinct avg bool_and bool_or corr count count_if count_star countif covar_pop covar_samp entropy fsum
    kurtosis mad max mean median min quantile quantile_cont quantile_disc skewness stddev stddev_pop stddev_samp sum
    var_pop var_samp variance
"""

FUNCTIONS = frozenset(" ".join([_OPERATORS, _NUMBERS, _TEXT, _TIMES, _LISTS, _OTHERS]).split())
AGGREGATES = frozenset(_AGGREGATES.split())
"""Functions of all the rows, which only an assertion may call. None depends on the order of the rows."""
CLOCKS = frozenset({"now", "today", "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"})
