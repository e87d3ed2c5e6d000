"""Settings, all from the environment. docs/operating/settings.md describes each."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from csp.constants import NONE, SELF

from config import environment
from config.environment import env
from vault.generation import Generation
from vault.master_keys import MasterKeys

BASE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = environment.data_folder()

# Development mode lets connectors reach loopback over plain http. It never turns on Django's debug pages.
DEVELOPMENT = env.bool("PATCHBAY_DEV", False)
DEBUG = False

# Address

PUBLIC_URL = environment.public_url()
_public = urlsplit(PUBLIC_URL)
_public_host = _public.netloc.removesuffix(f":{_public.port}")
ALLOWED_HOSTS = [_public_host, "localhost", "127.0.0.1", "[::1]", *env.list("PATCHBAY_EXTRA_HOSTS", default=[])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
CSRF_FAILURE_VIEW = "connectors.console.pages.typed_input.csrf_failure"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
TRUSTED_PROXIES = environment.networks("PATCHBAY_TRUSTED_PROXIES")
SECURE_HSTS_SECONDS = 365 * 24 * 3600  # Sent only in answer to https.
# Only a trusted proxy can say that a request came by https. Programs do not follow redirects.
SECURE_SSL_REDIRECT = _public.scheme == "https" and bool(TRUSTED_PROXIES)
SECURE_SSL_HOST = _public.netloc
SECURE_REDIRECT_EXEMPT = ["^api/"]
SILENCED_SYSTEM_CHECKS = [
    "security.W005",  # Subdomains are the operator's to decide on,
    "security.W021",  # as are browsers' preload lists.
    "oauth2_provider.W005",  # The consent page adds `iss` itself.
    "oauth2_provider.W008",  # Desktop clients come back to loopback, over http.
]
ACCESS_LOG = env.bool("PATCHBAY_ACCESS_LOG", False)
STOP_SECONDS = env.int("PATCHBAY_STOP_SECONDS", 60)

# Monitoring

METRICS_TOKEN = environment.metrics_token()
TRACES_URL = environment.traces_url()

# Limits

MAX_BODY_BYTES = env.int("PATCHBAY_MAX_BODY_BYTES", 4 * 1024 * 1024)
MAX_DOCUMENT_BYTES = env.int("PATCHBAY_MAX_DOCUMENT_BYTES", 32 * 1024 * 1024)
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_BODY_BYTES + MAX_DOCUMENT_BYTES  # The router holds each route to its own limit.
MAX_BODY_SECONDS = env.float("PATCHBAY_MAX_BODY_SECONDS", 60)
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
MAX_JSON_DEPTH = env.int("PATCHBAY_MAX_JSON_DEPTH", 64)
MAX_REPLY_BYTES = env.int("PATCHBAY_MAX_REPLY_BYTES", 16 * 1024 * 1024)
MAX_LISTING_PAGES = env.int("PATCHBAY_MAX_LISTING_PAGES", 1000)
MAX_LISTING_TOOLS = env.int("PATCHBAY_MAX_LISTING_TOOLS", 5000)
MAX_LISTING_SECONDS = env.float("PATCHBAY_MAX_LISTING_SECONDS", 60)
CALL_IDLE_SECONDS = env.float("PATCHBAY_CALL_IDLE_SECONDS", 60)
CALL_TOTAL_SECONDS = env.float("PATCHBAY_CALL_TOTAL_SECONDS", 900)
CALL_LEASE_SECONDS = env.float("PATCHBAY_CALL_LEASE_SECONDS", 60)
MAX_CALLS_IN_FLIGHT = env.int("PATCHBAY_MAX_CALLS_IN_FLIGHT", 500)
QUESTION_SECONDS = env.float("PATCHBAY_QUESTION_SECONDS", 300)
MCP_WAIT_SECONDS = env.float("PATCHBAY_MCP_WAIT_SECONDS", 25)
MCP_WATCH_SECONDS = env.float("PATCHBAY_MCP_WATCH_SECONDS", 300)
MCP_LIST_SECONDS = env.float("PATCHBAY_MCP_LIST_SECONDS", 5)
RUN_SECONDS = env.int("PATCHBAY_RUN_SECONDS", 24 * 3600)
MAX_KEPT_RESULT_BYTES = env.int("PATCHBAY_MAX_KEPT_RESULT_BYTES", 512 * 1024 * 1024)
MAX_WEBHOOK_BYTES = env.int("PATCHBAY_MAX_WEBHOOK_BYTES", 1024 * 1024)
MAX_WEBHOOK_BACKLOG = env.int("PATCHBAY_MAX_WEBHOOK_BACKLOG", 1000)
MAX_WEBHOOKS_PER_MINUTE = env.int("PATCHBAY_MAX_WEBHOOKS_PER_MINUTE", 600)
DESTINATION_SECONDS = env.float("PATCHBAY_DESTINATION_SECONDS", 15)
MAX_LOCAL_PROCESSES = env.int("PATCHBAY_MAX_LOCAL_PROCESSES", 50)
ASK_STEPS = env.int("PATCHBAY_ASK_STEPS", 25)
ASK_RESULT_CHARACTERS = env.int("PATCHBAY_ASK_RESULT_CHARACTERS", 40_000)
ASK_HISTORY_CHARACTERS = env.int("PATCHBAY_ASK_HISTORY_CHARACTERS", 60_000)
ASK_LEASE_SECONDS = env.float("PATCHBAY_ASK_LEASE_SECONDS", 30)

EGRESS_PROXY = env.str("PATCHBAY_EGRESS_PROXY", "")
EGRESS_CA_BUNDLE = env.str("PATCHBAY_EGRESS_CA_BUNDLE", "")

LOCAL_SERVERS_FILE = Path(env.str("PATCHBAY_LOCAL_SERVERS_FILE", "") or DATA_DIR / "mcp.yaml").expanduser().absolute()
LOCAL_IDLE_SECONDS = env.float("PATCHBAY_LOCAL_IDLE_SECONDS", 300)

SEARCH_MODEL = env.str("PATCHBAY_SEARCH_MODEL", "")

DEMO_MODEL = env.str("PATCHBAY_DEMO_MODEL", "").strip()
DEMO_MODEL_KEY = env.str("PATCHBAY_DEMO_MODEL_KEY", "")

# Database

DATABASE_TIMEOUT_SECONDS = env.float("PATCHBAY_DATABASE_TIMEOUT_SECONDS", 20)
DATABASES = {"default": environment.database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = environment.redis_url()

# Secrets

MASTER_KEYS = MasterKeys.find(env.str("PATCHBAY_MASTER_KEY", ""), env.str("PATCHBAY_MASTER_KEY_FILE", ""), DATA_DIR)
# Until the first connection. After a rotation the database holds a later generation: see `vault.installation`.
FIRST_GENERATION = Generation.first(MASTER_KEYS.read()[0])
_secrets = FIRST_GENERATION.lasting_settings(DATABASES["default"]["NAME"], redis=bool(REDIS_URL))
SECRET_KEY: str = _secrets["SECRET_KEY"]
REDIS_PREFIX: str = _secrets["REDIS_PREFIX"]

# Jobs

CELERY_WORKER_CONCURRENCY = env.int("PATCHBAY_WORKER_THREADS", 32)
CELERY_BROKER_URL = REDIS_URL or "filesystem://localhost"
CELERY_BROKER_TRANSPORT = None if REDIS_URL else "config.filesystem_broker:Transport"
CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required"} if REDIS_URL.startswith("rediss:") else False
CELERY_TASK_DEFAULT_QUEUE = _secrets["CELERY_TASK_DEFAULT_QUEUE"]
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = (
    {"socket_connect_timeout": 1, "socket_timeout": 2, "max_retries": 0}
    if REDIS_URL
    else {"data_folder_in": str(DATA_DIR / "jobs"), "data_folder_out": str(DATA_DIR / "jobs"), "polling_interval": 0.25}
)

# Django

INSTALLED_APPS = [
    "audit",
    "people",
    "people.scim",
    "vault",
    "connectors.registry",
    "connectors.toolsets",
    "connectors.clients",
    "connectors.broker",
    "connectors.broker.webhooks",
    "connectors.assistant",
    "connectors.console",
    "connectors.console.destinations",
    "connectors.console.sso",
    "connectors.console.usage",
    "connectors.demo",
    "people.admin_site.apps.OperatorAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "django_htmx",
    "drf_spectacular",
    "oauth2_provider",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "people.middleware.TenantMiddleware",
    "people.presses.PressMiddleware",
]
ROOT_URLCONF = "config.urls"
APPEND_SLASH = False
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "templates" / "static"]
WHITENOISE_USE_FINDERS = True
LANGUAGE_CODE = "en-gb"
USE_I18N = False
TIME_ZONE = "UTC"

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "object-src": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

# Sign-in

AUTH_USER_MODEL = "people.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
LOGIN_URL = "/accounts/login/"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_ADAPTER = "people.sign_in.AccountAdapter"
ACCOUNT_FORMS = {"reset_password": "people.sign_in.QueuedResetForm"}
ACCOUNT_EMAIL_SUBJECT_PREFIX = "Patchbay: "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_PASSWORD_RESET_TOKEN_GENERATOR = "vault.reset_links.ResetTokens"
PASSWORD_RESET_TIMEOUT = 3600
MFA_ADAPTER = "vault.mfa.MfaAdapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "Patchbay"
MFA_TOTP_TOLERANCE = 1
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
# Sign-in throttles. In the database, they hold across processes and do not depend on Redis being up.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "sign_in_throttles",
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    },
    # A table of their own, so that no number of presses can push a throttle out.
    "presses": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "button_presses",
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    },
}
ACCOUNT_RATE_LIMITS = {
    "mailed_code": "3/10m/user",
    "oauth_register": f"{env.int('PATCHBAY_OAUTH_REGISTRATIONS_PER_MINUTE', 30)}/m/ip",
    "oauth_token": f"{env.int('PATCHBAY_OAUTH_TOKENS_PER_MINUTE', 300)}/m/ip",
    "sso": f"{env.int('PATCHBAY_SSO_SIGN_INS_PER_MINUTE', 120)}/m/ip",
}

# None of the toolkit's views is served, and its own fetcher stays off: it would go around the egress guard.
OAUTH2_PROVIDER = {
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "PKCE_REQUIRED": True,
    "CIMD_ENABLED": False,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    **{
        f"COMPLIANT_BCP_RFC9700_{rule}": True
        for rule in ("IMPLICIT_GRANT", "PASSWORD_GRANT", "PKCE_METHOD", "ACCESS_TOKEN_TRANSPORT", "TOKEN_STORAGE")
    },
}
OAUTH2_PROVIDER_APPLICATION_MODEL = "oauth2_provider.Application"

# Mail

globals().update(environment.mail())
DEFAULT_FROM_EMAIL = env.str("PATCHBAY_MAIL_FROM", f"Patchbay <patchbay@{_public.hostname}>")

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "people.api.authentication.TokenAuthentication",
        "people.api.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["people.api.json.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["people.api.json.JsonRenderer"],
    "DEFAULT_PAGINATION_CLASS": "people.api.pagination.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "people.api.errors.render_error",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Patchbay",
    "DESCRIPTION": "Agents call tools in runs; people manage connectors, decide on writes and read the audit log.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api",
    "COMPONENT_SPLIT_REQUEST": True,
    "GET_LIB_DOC_EXCLUDES": "config.schema.classes_without_public_docs",
    "POSTPROCESSING_HOOKS": [
        "config.schema.close_strict_requests",
        "connectors.assistant.schema.add_model_endpoint",
        "config.schema.add_probes",
        "config.schema.add_errors",
    ],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"class": "config.logs.Formatter", "format": "%(asctime)s %(levelname)s %(name)s%(id)s: %(message)s"},
        "json": {"class": "config.logs.JsonFormatter"},
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": environment.log_format()}},
    "root": {"handlers": ["console"], "level": environment.log_level()},
    # oauthlib's debug lines quote codes and tokens.
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "oauthlib": {"level": "WARNING"}},
}
