//! Making a message of a record.

use lettre::Message;
use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use millrace_record::expression::{self, Expression};
use millrace_record::{Record, RecordError};
use millrace_stage::{Form, SettingError};
use uuid::Uuid;

#[derive(Form)]
pub struct Letter {
    /// The message is sent only if this holds. Blank sends it for every record.
    #[setting(example = "${record:eventType() == 'no-more-data'}")]
    condition: Option<Expression>,
    /// One address in each, as `ADDRESS` or `NAME <ADDRESS>`. One that comes out blank is passed over.
    #[setting(required, example = "operations@example.com")]
    to: Vec<Expression>,
    /// Line breaks in it become spaces.
    #[setting(example = "${pipeline:title()} has finished")]
    subject: Option<Expression>,
    /// Plain text.
    body: Option<Expression>,
}

impl Letter {
    /// Of the addresses that no record decides.
    pub fn check(&self) -> Result<(), SettingError> {
        for (at, address) in self.to.iter().enumerate().filter(|(_, address)| !address.depends_on_record()) {
            if let Ok(text) = address.text_in(expression::Context::start())
                && !text.trim().is_empty()
            {
                mailbox(&text).map_err(|problem| SettingError::new(format!("to[{at}]"), problem))?;
            }
        }
        Ok(())
    }

    /// Nothing if the record does not meet the condition.
    pub fn compose(&self, from: &Mailbox, record: &Record) -> Result<Option<Message>, RecordError> {
        let failed = |part: &Expression, error| {
            RecordError::new("EMAIL_03", format!("Cannot evaluate {}: {error}", part.text()))
        };
        if let Some(condition) = &self.condition
            && !condition.evaluate_bool(record).map_err(|error| failed(condition, error))?
        {
            return Ok(None);
        }
        let text = |part: &Expression| part.evaluate_text(record).map_err(|error| failed(part, error));
        let optional = |part: &Option<Expression>| part.as_ref().map(text).transpose().map(Option::unwrap_or_default);
        let mut recipients: Vec<Mailbox> = Vec::new();
        for address in &self.to {
            let address = text(address)?;
            if address.trim().is_empty() {
                continue;
            }
            let recipient = mailbox(&address).map_err(|problem| RecordError::new("EMAIL_07", problem))?;
            if recipients.iter().all(|other| other.email != recipient.email) {
                recipients.push(recipient);
            }
        }
        if recipients.is_empty() {
            return Err(RecordError::new("EMAIL_07", "Each of the message's addresses is blank."));
        }
        let builder = recipients.into_iter().fold(Message::builder(), |builder, recipient| builder.to(recipient));
        let message = builder
            .from(from.clone())
            .subject(optional(&self.subject)?.replace(char::is_control, " "))
            .message_id(Some(format!("<{}@{}>", Uuid::new_v4(), from.email.domain())))
            .header(ContentType::TEXT_PLAIN)
            .body(String::from(optional(&self.body)?));
        message.map(Some).map_err(|error| RecordError::new("EMAIL_05", format!("It makes no message: {error}.")))
    }
}

pub fn mailbox(text: &str) -> Result<Mailbox, String> {
    let parsed = Some(text.trim()).filter(|text| !text.contains(char::is_control)).and_then(|text| text.parse().ok());
    parsed.ok_or_else(|| format!("{text:?} is not one e-mail address."))
}
