"""What differs between installations; all of it comes from the environment."""

import secrets

import environ

env = environ.Env()

DEBUG = False
SECRET_KEY = env.str("SECRET_KEY", default="") or secrets.token_urlsafe(50)
ALLOWED_HOSTS = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])
DATABASES = {"default": env.db("DATABASE_URL", default="postgres:///biomarker_portal")}
REDIS_URL = env.str("REDIS_URL", default="redis://localhost:6379/0")
BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://")
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "KEY_PREFIX": "cache",
    }
}
MAX_FILE_BYTES = env.int("MAX_FILE_BYTES", default=512 * 2**20)
MAX_UPLOAD_BYTES = env.int("MAX_UPLOAD_BYTES", default=4 * 2**30)
MAX_UPLOAD_FILES = env.int("MAX_UPLOAD_FILES", default=5000)
DATA_UPLOAD_MAX_NUMBER_FILES = MAX_UPLOAD_FILES
EMAIL_CONFIGURED = False
