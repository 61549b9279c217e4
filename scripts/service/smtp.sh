# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.
# A mail server that delivers nothing. It adds each message, as Python reads it, to a file of JSON lines in
# MILLRACE_TEST_SMTP_MAIL that is named after the first recipient's domain.
#
# Its first port is plain. Those in MILLRACE_TEST_SMTP_STARTTLS and MILLRACE_TEST_SMTP_TLS show the certificate in
# MILLRACE_TEST_SMTP_PEM, and take only the user `sender` with the password `p@ss word`. It refuses any address
# refused@… for good, and any later@… for now.

install_smtp() {
  { /usr/bin/python3 -c 'import aiosmtpd' && command -v openssl; } >/dev/null 2>&1 ||
    from_debian python3-aiosmtpd openssl
}

start_smtp() {
  local data=$1 port=$2 starttls_port tls_port
  starttls_port=$(free_port) tls_port=$(free_port)
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=smtp -keyout "$data/key.pem" \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -out "$data/certificate.pem" 2>"$log" || give_up
  cat >"$data/sink.py" <<'END'
import asyncio, email, json, ssl, sys
from email.header import decode_header, make_header
from aiosmtpd.smtp import SMTP, AuthResult

folder, ports = sys.argv[1], [int(port) for port in sys.argv[2:]]
REFUSALS = {"refused": "550 5.1.1 No such mailbox", "later": "451 4.3.0 Try again later"}


class Sink:
    async def handle_MAIL(self, server, session, envelope, address, options):
        if refusal := REFUSALS.get(address.split("@")[0]):
            return refusal
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if refusal := REFUSALS.get(address.split("@")[0]):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content)
        parts = [part for part in message.walk() if not part.is_multipart()]
        bodies = {part.get_content_type(): text(part) for part in parts if not part.get_filename()}
        line = {
            "from": envelope.mail_from,
            "to": envelope.rcpt_tos,
            "headers": {name: decoded(value) for name, value in message.items()},
            "body": bodies.get("text/plain", text(parts[0])),
            "html": bodies.get("text/html"),
            "attachments": [
                {"name": part.get_filename(), "media_type": part.get_content_type(), "text": text(part)}
                for part in parts
                if part.get_filename()
            ],
        }
        with open(f"{folder}/{envelope.rcpt_tos[0].split('@')[1]}", "a") as file:
            file.write(json.dumps(line) + "\n")
        return "250 OK"


def text(part):
    return part.get_payload(decode=True).decode()


def decoded(header):
    return str(make_header(decode_header(header.replace("\r\n", ""))))


def log_in(server, session, envelope, mechanism, given):
    return AuthResult(success=(given.login, given.password) == (b"sender", b"p@ss word"), handled=False)


async def serve():
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(f"{folder}/certificate.pem", f"{folder}/key.pem")
    guarded = {"authenticator": log_in, "auth_required": True}
    listeners = [
        ({}, None),
        ({**guarded, "tls_context": tls, "require_starttls": True}, None),
        ({**guarded, "auth_require_tls": False}, tls),
    ]
    for port, (options, wrapper) in zip(ports, listeners):
        protocol = lambda options=options: SMTP(Sink(), hostname="sink.test", **options)
        await asyncio.get_running_loop().create_server(protocol, "127.0.0.1", port, ssl=wrapper)
    await asyncio.Event().wait()


asyncio.run(serve())
END
  launch KILL /usr/bin/python3 "$data/sink.py" "$data" "$port" "$starttls_port" "$tls_port"
  await is_listening "$tls_port"
  export MILLRACE_TEST_SMTP=$port MILLRACE_TEST_SMTP_STARTTLS=$starttls_port MILLRACE_TEST_SMTP_TLS=$tls_port
  export MILLRACE_TEST_SMTP_PEM="$data/certificate.pem" MILLRACE_TEST_SMTP_MAIL=$data
}
