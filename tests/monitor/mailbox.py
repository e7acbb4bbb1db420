"""A real SMTP server on loopback, with a certificate of its own."""

import contextlib
import email
import email.policy
import ssl

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from deploy.local.servers import free_port

USER, PASSWORD = "bot@gazette.example", "invented-password-7c1"


class Mailbox:
    """Answers each recipient with the next reply of `script`, and then accepts them."""

    def __init__(self, script):
        self.script, self.url = list(script), ""
        self.envelopes, self.logins, self.encrypted = [], [], []

    @property
    def mails(self):
        return [email.message_from_bytes(one.content, policy=email.policy.default) for one in self.envelopes]

    def check_login(self, server, session, envelope, mechanism, login):
        self.logins.append((login.login.decode(), login.password.decode()))
        return AuthResult(success=self.logins[-1] == (USER, PASSWORD), handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if self.script:
            return self.script.pop(0)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.envelopes.append(envelope)
        self.encrypted.append(server.transport.get_extra_info("ssl_object") is not None)
        return "250 OK"


@contextlib.contextmanager
def mailbox(*script, scheme="smtp+plain", authority_file=None):
    """With smtp or smtps, the authority that signed its certificate is written to that file."""
    box, tls = Mailbox(script), {}
    if scheme != "smtp+plain":
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        authority.cert_pem.write_to_path(authority_file)
        tls = {"tls_context" if scheme == "smtp" else "ssl_context": context}
    server = Controller(box, "127.0.0.1", free_port(), authenticator=box.check_login, auth_require_tls=False, **tls)
    box.url = f"{scheme}://{f'{USER}@' if tls else ''}127.0.0.1:{server.port}"
    server.start()
    try:
        yield box
    finally:
        server.stop()
