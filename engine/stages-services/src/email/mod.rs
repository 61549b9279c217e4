//! The Email executor: its settings, and their StreamSets mapping.

mod connection;
mod letter;
mod mailer;
mod session;

use millrace_stage::ends::{End, Given, Place, PlaceKind};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Connected, ConnectionEntry, Context, Example, Form, Logic, Role, SettingError, StageType, json,
};

use self::connection::Smtp;
use self::letter::Letter;
use self::mailer::Mailer;

/// Sends e-mail about the records and events that it receives.
///
/// A record sends each message whose condition it meets, so this stage belongs after events or a filter. A value in a
/// record can add no header and no recipient: an address is exactly one, and a subject stays on its line.
///
/// A message that the server refuses for good makes an error record. After a crash, those since the last checkpoint
/// are sent again.
#[derive(Form)]
pub struct Email {
    #[setting(flatten, tab = "Server")]
    server: Connected<Smtp>,
    /// What to send, and when.
    #[setting(tab = "Messages", required, default = json!([{}]))]
    messages: Vec<Letter>,
}

impl StageType for Email {
    const ABOUT: About = About {
        stage_type: "email",
        label: "Email",
        role: Role::Executor,
        library: "email",
        icon: icondata_lu::LuMail,
        streamsets: &["com_streamsets_pipeline_stage_executor_emailexecutor_EmailDExecutor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Tell the buyers what has run out",
        settings: "
host: smtp.example.com
from: Millrace <millrace@example.com>
messages:
  - condition: ${record:value('/stock') == 0}
    to: [buyers@example.com]
    subject: No ${record:value('/item')} left
    body: Please order more.",
        input: r#"
{"item": "pen", "stock": 12}
{"item": "ink", "stock": 0}"#,
        outputs: &[r#"{"to": ["buyers@example.com"], "subject": "No ink left", "body": "Please order more."}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Smtp>())
    }

    /// Data Collector keeps its mail server in its own configuration, so validation asks for one.
    fn translate(from: &mut Translation) {
        from.table("messages", "conf", |row| {
            row.text("condition", "condition", "");
            row.list("to", "email");
            row.text("subject", "subject", "");
            row.text("body", "body", "");
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        for (at, letter) in self.messages.iter().enumerate() {
            letter.check().map_err(|error| error.within(&format!("messages[{at}]")))?;
        }
        Ok(Logic::Destination(Box::new(Mailer::new(self.server.0.server(context)?, self.messages, context))))
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![Place::new(PlaceKind::Mail, "E-mail", [given.text("host").to_lowercase()]).written()]
    }
}
