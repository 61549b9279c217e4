//! The TCP Server origin: its settings, and their StreamSets mapping.

mod frames;
mod session;
mod syslog;

use std::time::Duration;

use millrace_record::java::Charset;
use millrace_stage::ends::{End, Given};
use millrace_stage::form::{Kind, Setting};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Json, Logic, Role, SettingError, StageType, json};
use millrace_stages_basic::formats::ReadFormat;

use self::session::{Content, Protocol};
use crate::listen::Listen;
use crate::message::translate_read_format;
use crate::template::{self, Template};

/// Takes messages that are sent over TCP: syslog, or records in any data format.
///
/// TCP alone tells a sender nothing of what became of its messages, so those that are on their way when a run ends
/// are lost. An acknowledgement is written only once its records are safe, so a sender that waits for it, and otherwise
/// sends again, loses none.
#[derive(Form)]
pub struct TcpServer {
    /// The ports to listen on.
    #[setting(tab = "Server", required, default = json!([9999]))]
    ports: Vec<u16>,
    #[setting(flatten)]
    listen: Listen,
    /// A connection that is silent for so long is closed.
    #[setting(label = "Read timeout (seconds)", default = 300, min = 1, advanced)]
    read_timeout_seconds: u32,
    /// How the end of a message is told.
    #[setting(tab = "Messages", default = "separator")]
    framing: Framing,
    /// What follows each message. `\n`, `\r` and `\u0000` are understood.
    #[setting(default = "\\n", required, when(framing = "separator"))]
    message_separator: String,
    /// A longer message becomes an error record, which holds its start.
    #[setting(label = "Max message size (bytes)", default = 65_536, min = 1, max = 100_000_000)]
    max_message_bytes: usize,
    /// Reads each message as syslog, of RFC 3164 or RFC 5424, and not in the data format.
    syslog: bool,
    /// That of the syslog messages.
    #[setting(default = "UTF-8", advanced, when(syslog = true))]
    syslog_charset: String,
    /// Sent back for each record, good or bad. It can use the record. No line end is added.
    #[setting(label = "Record acknowledgement", example = "ok ${record:value('/id')};")]
    record_ack: Ack,
    /// Sent back after the records that came together. It can use the last of them, and `${batchSize}`.
    #[setting(label = "Batch acknowledgement", example = "took ${batchSize};")]
    batch_ack: Ack,
    /// That of the acknowledgements.
    #[setting(label = "Acknowledgement charset", default = "UTF-8", advanced)]
    ack_charset: String,
    #[setting(flatten, default_of = ("format", "json"), when(syslog = false))]
    format: ReadFormat,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Framing {
    #[choice(label = "A separator follows it")]
    Separator,
    #[choice(label = "Its length and a space come first")]
    Length,
}

struct Ack(Template);

impl Setting for Ack {
    fn kind() -> Kind {
        Kind::LongText
    }

    fn read(value: &Json, _: &Kind, context: &Context) -> Result<Self, SettingError> {
        Template::read_with("batchSize", value, context).map(Self)
    }

    fn blank() -> Option<Self> {
        Template::blank().map(Self)
    }
}

impl StageType for TcpServer {
    const ABOUT: About = About {
        stage_type: "tcp_server",
        label: "TCP Server",
        role: Role::Origin,
        library: crate::LIBRARY,
        icon: icondata_lu::LuCable,
        streamsets: &["com_streamsets_pipeline_stage_origin_tcp_TCPServerDSource"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Take a line of JSON at a time, and acknowledge each",
        settings: "
ports: [9999]
record_ack: ok ${record:value('/id')};",
        input: "{\"id\": 1}\n{\"id\": 2}\n",
        outputs: &[r#"
{"id": 1}
{"id": 2}"#],
    }];

    fn translate(from: &mut Translation) {
        from.under(&["conf."], |from| {
            if from.has("ports") {
                from.list("ports", "ports");
            }
            Listen::translate(from, "conf.tlsConfigBean.");
            from.number("read_timeout_seconds", "readTimeout", 300);
            from.number("max_message_bytes", "maxMessageSize", 4096);
            match from.get_text("tcpMode", "SYSLOG").as_str() {
                "SYSLOG" => {
                    from.set("syslog", true);
                    from.text("syslog_charset", "syslogCharset", "UTF-8");
                    let framings = [("OCTET_COUNTING", "length"), ("NON_TRANSPARENT_FRAMING", "separator")];
                    from.choice("framing", "syslogFramingMode", "OCTET_COUNTING", &framings);
                    from.text("message_separator", "nonTransparentFramingSeparatorCharStr", "\\n");
                }
                "DELIMITED_RECORDS" => {
                    from.text("message_separator", "recordSeparatorStr", "\\n");
                    translate_read_format(from);
                }
                "CHARACTER_BASED_LENGTH_FIELD" => {
                    from.set("framing", "length");
                    translate_read_format(from);
                }
                other => from.unsupported(&format!("The TCP mode {other}"), "tcpMode"),
            }
            from.text("record_ack", "recordProcessedAckMessage", "");
            from.text("batch_ack", "batchCompletedAckMessage", "");
            from.text("ack_charset", "ackMessageCharset", "UTF-8");
            template::translate_zone(from, &["recordProcessedAckMessage", "batchCompletedAckMessage"]);
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let charset = |field: &str, name: &str| {
            Charset::named(name).map_err(|error| SettingError::new(field, error).with_code("TCP_10"))
        };
        if self.ports.contains(&0) {
            return Err(SettingError::new("ports", "A port is from 1 to 65535.").with_code("TCP_03"));
        }
        // JSON has the same escapes as Java.
        let unescaped = serde_json::from_str::<String>(&format!("\"{}\"", self.message_separator));
        let protocol = Protocol {
            separator: (self.framing == Framing::Separator)
                .then(|| unescaped.unwrap_or(self.message_separator).into_bytes()),
            max_message: self.max_message_bytes,
            patience: Duration::from_secs(self.read_timeout_seconds.into()),
            content: match self.syslog {
                true => Content::Syslog(charset("syslog_charset", &self.syslog_charset)?),
                false => Content::Format(self.format.opener(context)?),
            },
            record_ack: self.record_ack.0,
            batch_ack: self.batch_ack.0,
            ack_charset: charset("ack_charset", &self.ack_charset)?,
            context: context.clone(),
        };
        Ok(Logic::Origin(Box::new(self.listen.origin((self.ports, "ports"), protocol, context)?)))
    }

    fn ends(given: &Given) -> Vec<End> {
        given.texts("ports").iter().map(|port| Listen::end(given, "TCP", port)).collect()
    }
}
