"""Keys for scanners: users of the stack's MinIO who may only add to the inbox."""

import json
import re
import secrets
from urllib.parse import urlsplit

from minio import MinioAdmin
from minio.credentials import StaticProvider

from nightdesk.errors import Outage
from nightdesk.settings import Settings
from nightdesk_ml.errors import NightdeskError
from nightdesk_ops.stack import probes

_PREFIX = "scanner-"
_POLICY = "nightdesk-scanner"


class Scanners:
    def __init__(self, settings: Settings) -> None:
        if settings.s3_url:
            raise NightdeskError(
                f"The inbox is at {settings.s3_url}, so make the scanner's key there, "
                f"with s3:PutObject on the bucket {settings.inbox_bucket} and nothing else."
            )
        if not probes.answers(settings, "minio"):
            raise Outage("MinIO is not running. `nightdesk up` starts it.")
        self._inbox = settings.inbox_bucket
        root = StaticProvider(settings.s3_access_key, settings.s3_secret_key.get_secret_value())
        self._admin = MinioAdmin(
            endpoint=urlsplit(settings.s3_endpoint).netloc, credentials=root, secure=False
        )

    def names(self) -> list[str]:
        users = json.loads(self._admin.user_list())
        return sorted(user.removeprefix(_PREFIX) for user in users if user.startswith(_PREFIX))

    def add(self, name: str) -> tuple[str, str]:
        """The access key and the secret key, which cannot be shown again."""
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", name):
            raise NightdeskError("A scanner's name takes up to 40 letters, digits, '-' and '_'.")
        if name in self.names():
            raise NightdeskError(f"The scanner {name} has a key. To replace it, remove it first.")
        bucket = f"arn:aws:s3:::{self._inbox}"
        rights = {
            bucket: ["s3:GetBucketLocation"],
            f"{bucket}/*": ["s3:PutObject", "s3:AbortMultipartUpload"],
        }
        grants = [{"Effect": "Allow", "Action": v, "Resource": [k]} for k, v in rights.items()]
        self._admin.policy_add(_POLICY, policy={"Version": "2012-10-17", "Statement": grants})
        user, secret = _PREFIX + name, secrets.token_hex(20)
        self._admin.user_add(user, secret)
        self._admin.policy_set(_POLICY, user=user)
        return user, secret

    def remove(self, name: str) -> None:
        if name not in self.names():
            raise NightdeskError(f"There is no scanner {name}. See `nightdesk scanner list`.")
        self._admin.user_remove(_PREFIX + name)
