from concurrent.futures import ThreadPoolExecutor

from django.db import connection, transaction

from people.models import User
from tests.support.factories import UserFactory
from vault.models import Installation


def test_a_pool_full_of_dead_connections_costs_no_request(database):
    """SQLite's connections cannot die, so there this shows only that a closed one is opened again."""
    expected = Installation.objects.count()
    if connection.vendor == "postgresql":
        pool = connection.pool
        held = [pool.getconn() for _ in range(10)]
        pids = [pooled.info.backend_pid for pooled in held]
        for pooled in held:
            pool.putconn(pooled)
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_terminate_backend(pid, 10000) FROM unnest(%s::int[]) AS pid", [pids])
    connection.close()
    assert Installation.objects.count() == expected


def test_threads_that_end_holding_a_connection_do_not_empty_the_pool(database):
    expected = Installation.objects.count()
    for _ in range(25):
        with ThreadPoolExecutor(1) as thread:
            assert thread.submit(Installation.objects.count).result() == expected


def test_a_pooled_connection_brings_nothing_from_its_last_borrower(database):
    def sign_up():
        try:
            return UserFactory().pk
        finally:
            connection.close()

    for _ in range(3):
        sign_up()
    half_read = connection.cursor()
    half_read.execute(f"SELECT id FROM {User._meta.db_table}")
    half_read.fetchone()
    with ThreadPoolExecutor(1) as thread:
        newcomer = thread.submit(sign_up).result()
    connection.close()
    assert User.objects.filter(pk=newcomer).exists()

    with transaction.atomic():
        uncommitted = UserFactory().pk
        connection.close()
    assert not User.objects.filter(pk=uncommitted).exists()
