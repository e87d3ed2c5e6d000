"""The settings that the compose file gives. That a stop lets calls finish is tested in tests/cluster."""

import re
import tomllib
from string import Template

import pytest
import yaml
from django.conf import settings

from tests.support.needs import ROOT
from tests.support.processes import Site

DEPLOY = ROOT / "docs" / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
DOT_ENV = {
    "PATCHBAY_PUBLIC_URL": "https://patchbay.example.com",
    "PATCHBAY_MASTER_KEY": "a-sample-master-key-of-enough-length",
    "EMAIL_URL": "",
}


@pytest.mark.slow
def test_production_settings_pass_the_deployment_checks(tmp_path):
    given = {name: str(value) for name, value in SERVICES["web"]["environment"].items()}
    del given["DATABASE_URL"], given["REDIS_URL"]
    production = {name: Template(re.sub(r":[?-]}", "}", text)).substitute(DOT_ENV) for name, text in given.items()}
    with Site(tmp_path, **production) as site:
        assert site.run("check", "--deploy", "--fail-level", "WARNING") == (
            0,
            "System check identified no issues (4 silenced).\n",
        )


def test_compose_waits_for_calls_and_trusts_only_its_proxy():
    for name in ("web", "worker", "proxy"):
        assert int(SERVICES[name]["stop_grace_period"].removesuffix("s")) > settings.STOP_SECONDS + 5
    assert (
        SERVICES["web"]["environment"]["PATCHBAY_TRUSTED_PROXIES"]
        == SERVICES["proxy"]["networks"]["default"]["ipv4_address"]
    )
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["proxy"]
    minutes = re.search(r"proxy_read_timeout (\d+)m", (DEPLOY / "nginx.conf").read_text())[1]
    assert int(minutes) * 60 > settings.CALL_TOTAL_SECONDS


def test_the_proxy_logs_no_address():
    serving = (DEPLOY / "nginx.conf").read_text().partition("listen 443")[2]
    assert re.findall(r"^ *(\w+_log .*);", serving, re.M) == ["access_log off", "error_log stderr crit"]


def test_the_image_is_given_every_package_of_the_wheel():
    let_in = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert {f"!{package}" for package in wheel["packages"]} <= set(let_in)
