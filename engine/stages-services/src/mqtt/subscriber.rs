//! MQTT Subscriber: its settings, and their StreamSets mapping.

use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Connected, ConnectionEntry, Context, Example, Form, Json, Logic, ParseRaw, Role, SettingError, Settings,
    StageType, Upload,
};
use millrace_stages_basic::formats::{BadInputCodes, ReadFormat};

use super::connection::Mqtt;
use super::origin::{Listener, Subscription};
use super::{Quality, is_sendable};

/// Reads the messages that are published to topics of an MQTT broker.
///
/// Each record has its message's topic in the attribute `topic`. A message is acknowledged only once its records are
/// stored. With a QoS of 1 or 2 and a kept session, none is lost while the pipeline is down, and a crash repeats those
/// that were not yet acknowledged.
///
/// A preview listens as a client of its own, so it takes nothing from the session.
#[derive(Form)]
pub struct MqttSubscriber {
    #[setting(flatten, tab = "Broker")]
    broker: Connected<Mqtt>,
    /// In these, `+` stands for one level and a last `#` for any number. `$share/GROUP/` before one shares its
    /// messages among the clients of that group.
    #[setting(tab = "Subscription", required, example = "sensors/+/climate")]
    topics: Vec<String>,
    /// A message comes with the lower of this and the one that it was published with.
    #[setting(label = "QoS", default = "at_least_once")]
    qos: Quality,
    /// Has the broker collect messages while the pipeline is not running.
    #[setting(label = "Keep the session", default = true)]
    keep_session: bool,
    /// Names the session, so no other client may have it. Blank makes one of the job's ID and the stage's.
    #[setting(label = "Client ID")]
    client_id: String,
    /// A longer message is not read, and makes an error record.
    #[setting(label = "Max message size (bytes)", default = 16_777_216, min = 1, max = 268_435_455, advanced)]
    max_message_bytes: usize,
    #[setting(flatten, default_of = ("format", "json"))]
    format: ReadFormat,
}

impl StageType for MqttSubscriber {
    const ABOUT: About = About {
        stage_type: "mqtt_subscriber",
        label: "MQTT Subscriber",
        role: Role::Origin,
        library: super::LIBRARY,
        icon: icondata_lu::LuRss,
        streamsets: &["com_streamsets_pipeline_stage_origin_mqtt_MqttClientDSource"],
    };

    const PARSE_RAW: Option<ParseRaw> =
        Some(|raw, settings, context, output| BadInputCodes::Unchanged.parse(raw, settings, context, output));

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Read every room's climate",
        settings: "
url: mqtt://broker.example.com
topics: [sensors/+/climate]",
        input: r#"{"celsius": 20.5}"#,
        outputs: &[r#"{"celsius": 20.5}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Mqtt>())
    }

    fn accept_offset(_: &Settings, _: Upload) -> Result<Json, String> {
        Err("It has no offset to set: the broker keeps its place, under its client ID.".to_owned())
    }

    fn translate(from: &mut Translation) {
        super::translate_client(from);
        from.set("keep_session", !from.get_flag("commonConf.cleanSession", false));
        from.list("topics", "subscriberConf.topicFilters");
        ReadFormat::translate(from, &["subscriberConf.", "subscriberConf.dataFormatConfig."]);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        if let Some(at) = self.topics.iter().position(|topic| !is_sendable(topic) || !rumqttc::valid_filter(topic)) {
            let message = "This is no topic filter. `+` and `#` each take a whole level, and `#` only the last.";
            return Err(SettingError::new(format!("topics[{at}]"), message));
        }
        let facts = &context.environment.facts;
        let client_id = match self.client_id {
            given if is_sendable(&given) => given,
            given if !given.is_empty() => {
                return Err(SettingError::new("client_id", "A broker cannot take this text."));
            }
            _ => {
                let owner = facts.job.as_ref().map_or(&facts.pipeline_id, |job| &job.id);
                format!("millrace-{owner}-{}", context.stage_id)
            }
        };
        let subscription = Subscription { client_id, topics: self.topics, qos: self.qos.qos() as u8 };
        let (broker, opener) = (self.broker.0.broker()?, self.format.opener(context)?);
        let listener = Listener::new(broker, subscription, self.keep_session, self.max_message_bytes, opener, context);
        Ok(Logic::Origin(Box::new(listener)))
    }

    fn ends(given: &Given) -> Vec<End> {
        given.texts("topics").iter().map(|topic| Mqtt::topic(given, topic).read()).collect()
    }
}
