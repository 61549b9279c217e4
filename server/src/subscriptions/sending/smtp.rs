//! Handing mail to the hub's mail server.

use lettre::address::Envelope;
use lettre::message::header::ContentType;
use lettre::message::{self, Mailbox, MultiPart, SinglePart};
use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Certificate, Tls, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use lettre::{Address, AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use millrace_model::notifications::MAX_RECIPIENTS;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{OutboundConfig, Setback};
use crate::error::{Error, Result};
use crate::text;

const BAD_URL: &str = "write its URL as smtp://HOST:PORT, smtp://HOST:PORT?tls=required or smtps://HOST:PORT, \
    with any login as USER:PASSWORD@ before the host, percent-encoded";

#[derive(Serialize, Deserialize)]
pub struct Letter {
    pub to: Vec<String>,
    pub subject: String,
    pub text: String,
    pub html: Option<String>,
    pub attachments: Vec<Attachment>,
}

#[derive(Serialize, Deserialize)]
pub struct Attachment {
    pub name: String,
    pub media_type: String,
    pub text: String,
}

/// Bare addresses, each kept once.
pub fn recipients(field: &str, given: &[String]) -> Result<Vec<String>> {
    if given.len() > MAX_RECIPIENTS {
        return Err(Error::bad_request(format!("There can be at most {MAX_RECIPIENTS} recipients.")).at(field));
    }
    let addresses = text::labels(field, given).map_err(|_| Error::bad_request(not_an_address("An entry")).at(field))?;
    match addresses.iter().find(|address| address.parse::<Address>().is_err()) {
        Some(address) => Err(Error::bad_request(not_an_address(&format!("“{address}”"))).at(field)),
        None => Ok(addresses),
    }
}

fn not_an_address(what: &str) -> String {
    format!("{what} is not an e-mail address. Write one such as ops@example.com.")
}

enum Refusal {
    /// It may be about one recipient alone.
    ByServer(Setback),
    OnTheWay(Setback),
}

pub struct Mailer {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
}

impl Mailer {
    /// The error quotes no password.
    pub fn new(config: &OutboundConfig) -> Result<Option<Self>, String> {
        let Some(url) = &config.smtp_url else { return Ok(None) };
        let url = Url::parse(url).map_err(|_| BAD_URL)?;
        let from = config.mail_from.as_deref().and_then(|from| from.parse::<Mailbox>().ok());
        let from = from.ok_or("give the sender's address with --mail-from, such as millrace@example.com")?;
        let host = url.host_str().filter(|host| !host.is_empty()).ok_or(BAD_URL)?.trim_matches(['[', ']']);
        let has_login = !url.username().is_empty();
        let (tls, port) = match (url.scheme(), url.query()) {
            ("smtps", None) => (Tls::Wrapper(tls_parameters(host, config)?), 465),
            ("smtp", None) if !has_login => (Tls::None, 25),
            // A password never goes in the clear.
            ("smtp", None | Some("tls=required")) => (Tls::Required(tls_parameters(host, config)?), 587),
            _ => return Err(BAD_URL.to_owned()),
        };
        let builder = AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(host).port(url.port().unwrap_or(port));
        let mut builder = builder.tls(tls).hello_name(ClientId::Domain(from.email.domain().to_owned()));
        if has_login {
            let [user, password] = [url.username(), url.password().unwrap_or_default()]
                .map(|text| percent_decode_str(text).decode_utf8_lossy().into_owned());
            builder = builder.credentials(Credentials::new(user, password));
        }
        Ok(Some(Self { transport: builder.build(), from }))
    }

    /// Passes over the recipients whom earlier attempts have `reached`.
    pub async fn post(&self, delivery: &str, letter: Letter, reached: &[&str]) -> Result<String, Setback> {
        let message = self.message(delivery, letter).map_err(|error| Setback::lasting(format!("{error}.")))?;
        let (all, bytes) = (message.envelope().to(), message.formatted());
        let to: Vec<_> = all.iter().filter(|address| !reached.contains(&address.as_ref())).cloned().collect();
        match self.send(to.clone(), &bytes).await {
            Err(Refusal::ByServer(_)) if all.len() > 1 => self.send_to_each(&to, all.len(), &bytes).await?,
            Err(Refusal::ByServer(setback) | Refusal::OnTheWay(setback)) => return Err(setback),
            Ok(()) => {}
        }
        Ok("The mail server took it.".to_owned())
    }

    /// One mailbox that is closed or full must not keep the mail from the others.
    async fn send_to_each(&self, to: &[Address], of: usize, bytes: &[u8]) -> Result<(), Setback> {
        let (mut reached, mut missed, mut setbacks) = (Vec::new(), Vec::new(), Vec::new());
        for address in to {
            match self.send(vec![address.clone()], bytes).await {
                Ok(()) => reached.push(address.to_string()),
                Err(Refusal::ByServer(setback) | Refusal::OnTheWay(setback)) => {
                    missed.push(address.to_string());
                    setbacks.push(setback);
                }
            }
        }
        // One that may pass makes it worth another attempt.
        let Some(cause) = setbacks.into_iter().min_by_key(|setback| setback.is_lasting) else { return Ok(()) };
        let message =
            format!("It went to {} of {of}, but not {}. {}", of - missed.len(), text::some_of(&missed), cause.message);
        Err(Setback { message, reached, ..cause })
    }

    async fn send(&self, to: Vec<Address>, bytes: &[u8]) -> Result<(), Refusal> {
        // Nobody is left if a subscription has since lost the recipients who were missed.
        let Ok(envelope) = Envelope::new(Some(self.from.email.clone()), to) else { return Ok(()) };
        self.transport.send_raw(&envelope, bytes).await.map(drop).map_err(|error| {
            let message = format!("The mail server did not take it: {error}.");
            let setback = Setback { is_lasting: error.is_permanent(), ..Setback::passing(message) };
            if error.status().is_some() { Refusal::ByServer(setback) } else { Refusal::OnTheWay(setback) }
        })
    }

    fn message(&self, delivery: &str, letter: Letter) -> Result<Message, Box<dyn std::error::Error>> {
        // The same id in every attempt lets a mailbox drop a second copy.
        let id = format!("<{delivery}@{}>", self.from.email.domain());
        let subject = letter.subject.replace(char::is_control, " ");
        let mut builder = Message::builder().from(self.from.clone()).message_id(Some(id)).subject(subject);
        for to in &letter.to {
            builder = builder.to(to.parse::<Address>().map_err(|_| format!("“{to}” is not an e-mail address"))?.into());
        }
        let mut parts = match letter.html {
            None if letter.attachments.is_empty() => return Ok(builder.singlepart(SinglePart::plain(letter.text))?),
            None => MultiPart::mixed().singlepart(SinglePart::plain(letter.text)),
            Some(html) => MultiPart::mixed().multipart(MultiPart::alternative_plain_html(letter.text, html)),
        };
        for Attachment { name, media_type, text } in letter.attachments {
            let attachment = message::Attachment::new(name.replace(char::is_control, " "));
            parts = parts.singlepart(attachment.body(text.into_bytes(), ContentType::parse(&media_type)?));
        }
        Ok(builder.multipart(parts)?)
    }
}

fn tls_parameters(host: &str, config: &OutboundConfig) -> Result<TlsParameters, String> {
    let mut builder = TlsParameters::builder(host.to_owned());
    if let Some(path) = &config.smtp_ca {
        let unreadable = |cause: String| format!("cannot read the certificate in {}: {cause}", path.display());
        let pem = std::fs::read(path).map_err(|error| unreadable(error.to_string()))?;
        builder =
            builder.add_root_certificate(Certificate::from_pem(&pem).map_err(|error| unreadable(error.to_string()))?);
    }
    builder.build_rustls().map_err(|error| error.to_string())
}
