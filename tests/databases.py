"""Real database engines. The servers keep their data in a temporary folder, and listen only on a socket in it."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import duckdb
import psycopg
import pymysql
import pytest

ZONE = "Asia/Kolkata"
OFFSET = "+05:30"
ERRORS = (sqlite3.Error, duckdb.Error, psycopg.Error, pymysql.Error)


class Database:
    def __init__(self, dialect, connection, mark="?", quote='"'):
        self.dialect, self.connection, self.mark, self.quote = dialect, connection, mark, quote
        self.cursor = connection if dialect == "duckdb" else connection.cursor()

    def load(self, columns, rows):
        """`columns` maps each name to its SQL type, and a row is a sequence of cells."""
        declared = ", ".join(f"{self.name(name)} {kind}" for name, kind in columns.items())
        self.cursor.execute("DROP TABLE IF EXISTS t")
        self.cursor.execute(f"CREATE TABLE t (row_ INTEGER, {declared})")
        marks = ", ".join([self.mark] * (len(columns) + 1))
        self.cursor.executemany(f"INSERT INTO t VALUES ({marks})", [(at, *row) for at, row in enumerate(rows)])

    def name(self, text):
        return self.quote + text.replace(self.quote, 2 * self.quote) + self.quote

    def values(self, expression):
        self.cursor.execute(f"SELECT {expression} FROM t ORDER BY row_")
        return [value for (value,) in self.cursor.fetchall()]


def program(name, package):
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]
    if not (path := shutil.which(name, path=os.pathsep.join(folders))):
        pytest.skip(f"exported SQL is not tested in this server: install {package}")
    return path


@contextmanager
def server(commands, connect):
    """Neither server agrees to run as root."""
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        create, start = commands(folder)
        settings = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(create, check=True, **settings)
        with subprocess.Popen(start, **settings) as process:
            try:
                with once_ready(lambda: connect(folder)) as connection:
                    yield connection
            finally:
                process.terminate()


def once_ready(connect):
    for _ in range(600):
        try:
            return connect()
        except ERRORS:
            time.sleep(0.1)
    return connect()


@contextmanager
def postgres():
    initdb, start = program("initdb", "postgresql"), program("postgres", "postgresql")

    def commands(folder):
        return (
            [initdb, "-D", f"{folder}/data", "-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"],
            [start, "-D", f"{folder}/data", "-k", folder, "-c", "listen_addresses=", "-F"],
        )

    def connect(folder):
        return psycopg.connect(host=folder, user="test", dbname="postgres", autocommit=True)

    with server(commands, connect) as connection:
        connection.execute(f"SET TIME ZONE '{ZONE}'")
        yield Database("postgres", connection, "%s")


@contextmanager
def mysql():
    install, start = program("mariadb-install-db", "mariadb-server"), program("mariadbd", "mariadb-server")

    def commands(folder):
        shared = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}"]
        return (
            [install, *shared, "--skip-test-db", "--auth-root-authentication-method=normal"],
            [start, *shared, f"--socket={folder}/socket", "--skip-networking", "--innodb-flush-log-at-trx-commit=0"],
        )

    def connect(folder):
        return pymysql.connect(unix_socket=f"{folder}/socket", user="root", charset="utf8mb4", autocommit=True)

    with server(commands, connect) as connection:
        database = Database("mysql", connection, "%s", "`")
        database.cursor.execute("CREATE DATABASE test CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci")
        database.cursor.execute("USE test")
        database.cursor.execute(f"SET time_zone = '{OFFSET}'")
        yield database


@contextmanager
def sqlite():
    yield Database("sqlite", sqlite3.connect(":memory:"))


@contextmanager
def duck():
    with duckdb.connect() as connection:
        connection.execute(f"SET TimeZone = '{ZONE}'")
        yield Database("duckdb", connection)


ENGINES = {"duckdb": duck, "sqlite": sqlite, "postgres": postgres, "mysql": mysql}
