import asyncio
import json

import pytest
from click.testing import CliRunner

from newsecho_services.cli.main import newsecho
from newsecho_services.monitor.delivery.mail import Mail, alert_mail
from newsecho_services.monitor.delivery.mail_server import MailServer
from newsecho_services.monitor.delivery.outbox import DeliveryError
from tests.monitor.made_up import open_monitor, said, stored_bytes, upsert
from tests.monitor.mailbox import PASSWORD, USER, mailbox
from tests.monitor.test_delivery import deliver, pauses  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")
DESK = "desk@gazette.example"


def mail_to(url, recipient=DESK, password=PASSWORD):
    return Mail(MailServer.from_url(url, USER, password), recipient, alert_mail)


def raise_alert(monitor, **article):
    monitor.apply([upsert("story", **{"title": "Barragem rompe em São João"} | article)])
    monitor.count([said(f"p{number}", number) for number in range(10)])
    monitor.save()
    return monitor.store.archive.alerts()[0]


@pytest.fixture
def authority(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    return tmp_path / "authority.pem"


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_an_alert_queued_before_a_restart_is_mailed_once_over_tls(tmp_path, authority, scheme):
    with mailbox(scheme=scheme, authority_file=authority) as box:
        with open_monitor(tmp_path, mail_to(box.url)) as monitor:
            raise_alert(monitor, url="https://diario.example/barragem")
        for _ in range(2):
            with open_monitor(tmp_path, mail_to(box.url)) as monitor:
                deliver(monitor)
    [mail] = box.mails
    assert (box.logins, box.encrypted) == ([(USER, PASSWORD)], [True])
    assert (mail["From"], mail["To"], mail["Subject"]) == (USER, DESK, "[taking-off] Barragem rompe em São João")
    assert all(part in mail.get_content() for part in ("https://diario.example/barragem", "10 authors", "São João"))
    assert PASSWORD.encode() not in stored_bytes(tmp_path)


def test_a_passing_refusal_is_retried_and_a_final_one_given_up(tmp_path, pauses):  # noqa: F811
    with (
        mailbox("451 Later", "452 Later") as busy,
        mailbox("550 Unknown") as refusing,
        open_monitor(tmp_path, mail_to(busy.url), mail_to(refusing.url, "gone@gazette.example")) as monitor,
    ):
        raise_alert(monitor)
        deliver(monitor)
        assert (len(busy.mails), refusing.mails, monitor.outbox.given_up, pauses) == (1, [], 1, [0.5, 1])


def test_nothing_is_sent_without_tls_a_trusted_certificate_or_the_right_password(tmp_path, authority):
    with open_monitor(tmp_path) as monitor:
        alert = raise_alert(monitor)

    def failure(url, **login):
        with pytest.raises(DeliveryError) as caught:
            asyncio.run(mail_to(url, **login).send(alert))
        assert caught.value.wait == 300
        return str(caught.value)

    with mailbox() as box:
        assert "STARTTLS" in failure(box.url.replace("smtp+plain://", "smtp://bot@"))
        assert box.logins == box.mails == []
    with mailbox(scheme="smtp", authority_file=authority) as box:
        assert failure(box.url, password="wrong") == "the server refused the user or the password (SMTP 535)"
    for scheme in ("smtp", "smtps"):
        with mailbox(scheme=scheme, authority_file=tmp_path / "untrusted.pem") as box:
            assert failure(box.url).startswith("TLS failed")
            assert box.logins == box.mails == []


@pytest.mark.parametrize(
    "title",
    [
        "Flood\r\nBcc: other@else.example\r\n.\r\nRCPT TO:<other@else.example>",
        "Flood\u2028Bcc: other@else.example\x85\x00",
        "=?utf-8?q?Flood=0D=0ABcc:_other@else.example?=",
        "Flood " + "é" * 900,
    ],
    ids=range(4),
)
def test_a_headline_adds_no_header_or_recipient(tmp_path, title):
    with mailbox() as box, open_monitor(tmp_path, mail_to(box.url)) as monitor:
        raise_alert(monitor, title=title, source=title, url=f"https://a.example/{title}"[:200])
        deliver(monitor)
    [mail], [envelope] = box.mails, box.envelopes
    assert (envelope.rcpt_tos, mail["Bcc"], mail.defects, len(mail.keys())) == ([DESK], None, [], 9)
    assert "Flood" in mail["Subject"] and mail["Subject"].isprintable()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--mail", DESK], "give --smtp"),
        (["--mail", f"{DESK}\nBcc: other@else.example"], "not one plain mail address"),
        (["--mail", DESK, "--smtp", "smtp://bot:s3cret@127.0.0.1"], "takes no password"),
        (["--mail", DESK, "--smtp", "smtp://bot@127.0.0.1"], "NEWSECHO_SMTP_PASSWORD"),
        (["--mail", DESK, "--smtp", "smtp+plain://bot@127.0.0.1"], "in the clear"),
        (["--mail", DESK, "--smtp", "127.0.0.1:25"], "is like smtp://"),
        (["--mail", DESK, "--smtp", "smtp://127.0.0.1"], "--mail-from"),
        (["--mail", DESK, "--smtp", "smtp://127.0.0.1", "--mail-from", "a@b.example\r\nX: y"], "not one plain"),
    ],
)
def test_wrong_mail_settings_are_wrong_usage(tmp_path, arguments, cause):
    (records := tmp_path / "records.jsonl").write_text(json.dumps({"id": "1", "text": "Flood"}))
    result = CliRunner().invoke(newsecho, ["watch", "--once", f"--news={records}", f"--posts={records}", *arguments])
    assert (result.exit_code, cause in result.output, "s3cret" in result.output) == (2, True, False)
