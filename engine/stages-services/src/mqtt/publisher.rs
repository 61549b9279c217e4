//! MQTT Publisher: its settings, and their StreamSets mapping.

use millrace_record::expression::{self, Expression};
use millrace_record::{Record, RecordError};
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Connected, ConnectionEntry, Context, Example, Form, Logic, Role, SettingError, StageType};
use millrace_stages_basic::formats::{Maker, WriteFormat};
use rumqttc::Publish;

use super::connection::Mqtt;
use super::sender::Sender;
use super::{Quality, is_sendable};

/// Data Collector's code for every record that it does not publish.
const REFUSED: &str = "MQTT_01";
/// Mosquitto closes the connection of a client that publishes to a deeper topic.
const MAX_LEVELS: usize = 200;

/// Publishes each record as a message to an MQTT broker.
///
/// A record counts as written once the broker has answered for it. After a crash, the records since the last checkpoint
/// are published again, whatever the QoS.
#[derive(Form)]
pub struct MqttPublisher {
    #[setting(flatten, tab = "Broker")]
    broker: Connected<Mqtt>,
    #[setting(flatten)]
    messages: Messages,
    /// No other client may have it. Blank makes a new one for each connection.
    #[setting(label = "Client ID", advanced)]
    client_id: String,
    #[setting(flatten)]
    format: WriteFormat,
}

#[derive(Form)]
pub(super) struct Messages {
    /// Where to publish, which a record can decide.
    #[setting(tab = "Messages", required, example = "sensors/${record:value('/room')}/climate")]
    topic: Expression,
    /// If there are any, a record for another topic is an error record.
    allowed_topics: Vec<String>,
    /// Subscribers get a message with the lower of this and their own.
    #[setting(label = "QoS", default = "at_least_once")]
    pub qos: Quality,
    /// Has the broker keep each topic's last message, for those who subscribe later.
    retain: bool,
    /// A longer message makes an error record. A broker closes the connection on one above its own limit.
    #[setting(label = "Max message size (bytes)", default = 16_777_216, min = 1, max = 268_000_000, advanced)]
    max_message_bytes: usize,
}

impl StageType for MqttPublisher {
    const ABOUT: About = About {
        stage_type: "mqtt_publisher",
        label: "MQTT Publisher",
        role: Role::Destination,
        library: super::LIBRARY,
        icon: icondata_lu::LuRadioTower,
        streamsets: &["com_streamsets_pipeline_stage_destination_mqtt_MqttClientDTarget"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Publish each room's latest reading",
        settings: "
url: mqtt://broker.example.com
topic: rooms/${record:value('/room')}
retain: true",
        input: r#"{"room": "hall", "celsius": 20.5}"#,
        outputs: &[r#"{"rooms/hall": {"room": "hall", "celsius": 20.5}}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Mqtt>())
    }

    fn translate(from: &mut Translation) {
        super::translate_client(from);
        from.under(&["publisherConf."], |from| {
            from.flag("retain", "retained", false);
            if !from.get_flag("runtimeTopicResolution", false) {
                return from.text("topic", "topic", "");
            }
            from.text("topic", "topicExpression", "${record:value('/topic')}");
            let allowed = from.get_text("topicWhiteList", "*");
            if allowed != "*" {
                let topics = allowed.split(',').map(str::trim).filter(|topic| !topic.is_empty());
                from.set("allowed_topics", topics.collect::<Vec<_>>());
            }
        });
        WriteFormat::translate(from, &["publisherConf.", "publisherConf.dataGeneratorFormatConfig."]);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let Self { broker, messages, client_id, format } = self;
        if !messages.topic.depends_on_record()
            && let Ok(topic) = messages.topic.text_in(expression::Context::start())
        {
            messages.admit(&topic).map_err(|problem| SettingError::new("topic", problem).with_code("MQTT_05"))?;
        }
        if !client_id.is_empty() && !is_sendable(&client_id) {
            return Err(SettingError::new("client_id", "A broker cannot take this text."));
        }
        let (broker, maker, context) = (broker.0.broker()?, format.maker(context)?, context.clone());
        Ok(Logic::Destination(Box::new(Sender { broker, client_id, messages, maker, context, open: None })))
    }

    fn ends(given: &Given) -> Vec<End> {
        given.one_of("topic", "allowed_topics").iter().map(|topic| Mqtt::topic(given, topic).written()).collect()
    }
}

impl Messages {
    pub fn of(&self, record: &Record, maker: &Maker) -> Result<Publish, RecordError> {
        let refused = |message: String| RecordError::new(REFUSED, message);
        let topic = self.topic.evaluate_text(record).map_err(|error| refused(format!("Its topic fails: {error}")))?;
        self.admit(&topic).map_err(refused)?;
        let payload = maker.lone(record).map_err(|error| refused(error.message))?;
        if payload.len() > self.max_message_bytes {
            return Err(refused(format!(
                "Its message has {} bytes, of {} allowed.",
                payload.len(),
                self.max_message_bytes
            )));
        }
        Ok(Publish { retain: self.retain, ..Publish::new(topic, self.qos.qos(), payload) })
    }

    fn admit(&self, topic: &str) -> Result<(), String> {
        if !is_sendable(topic) || !rumqttc::valid_topic(topic) || topic.split('/').count() > MAX_LEVELS {
            return Err(format!("The topic {topic:?} is blank or too long, or has `+`, `#` or a control character."));
        }
        let is_allowed = self.allowed_topics.is_empty() || self.allowed_topics.iter().any(|allowed| allowed == topic);
        if is_allowed { Ok(()) } else { Err(format!("The topic {topic:?} is not among those allowed.")) }
    }
}
