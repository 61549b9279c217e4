//! The Kafka Consumer and Kafka Multitopic Consumer origins.

mod decode;
mod member;
mod offset;
mod origin;
mod reading;
mod schemas;
mod starts;
mod topics;

use millrace_record::java::Regex;
use millrace_stage::ends::{End, Given, PlaceName};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Connected, ConnectionEntry, Context, Example, Form, Json, Logic, ParseRaw, Role, SettingError,
    Settings, StageType, Upload,
};
use millrace_stages_basic::formats::BadInputCodes;

use self::offset::Offset;
use self::origin::KafkaOrigin;
use self::reading::Reading;
use self::topics::Topics;
use crate::cluster::Kafka;

/// Reads the messages of a Kafka topic, as a member of a consumer group.
///
/// The engines that run with one group share the topic's partitions. An offset is committed to the group only once a
/// checkpoint covers it. Each record has the attributes `topic`, `partition` and `offset`, and a message that cannot be
/// parsed becomes an error record that holds its bytes.
///
/// A preview joins no group and commits nothing. It shows what a run would read next or, if that is nothing, the
/// newest messages.
#[derive(Form)]
pub struct KafkaConsumer {
    #[setting(flatten, tab = "Kafka")]
    kafka: Connected<Kafka>,
    /// The one to read.
    #[setting(tab = "Topic", required, example = "orders")]
    topic: String,
    #[setting(flatten)]
    reading: Reading,
}

/// Reads the messages of several Kafka topics, or of all whose names match a pattern.
///
/// It works as the Kafka Consumer does. The attribute `topic` tells where each record is from. With a pattern, a topic
/// that is created later is found within a minute.
#[derive(Form)]
pub struct KafkaMultitopicConsumer {
    #[setting(flatten, tab = "Kafka")]
    kafka: Connected<Kafka>,
    /// How the topics are chosen.
    #[setting(tab = "Topics", label = "Choose topics", default = "by_name")]
    subscription: Subscription,
    /// Those to read.
    #[setting(required, example = "orders", when(subscription = "by_name"))]
    topics: Vec<String>,
    /// A regular expression, which the whole of a name must match.
    #[setting(required, example = "orders-.*", when(subscription = "by_pattern"))]
    topic_pattern: String,
    #[setting(flatten)]
    reading: Reading,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Subscription {
    ByName,
    ByPattern,
}

impl StageType for KafkaConsumer {
    const ABOUT: About = About {
        stage_type: "kafka_consumer",
        label: "Kafka Consumer",
        role: Role::Origin,
        library: crate::LIBRARY,
        icon: icondata_lu::LuWaypoints,
        streamsets: &["com_streamsets_pipeline_stage_origin_kafka_KafkaDSource"],
    };

    const PARSE_RAW: Option<ParseRaw> = Some(|raw, settings, context, output| {
        BadInputCodes::Always(decode::UNPARSED).parse(raw, settings, context, output)
    });

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Read orders that are written as JSON",
        settings: "brokers: kafka.example.com:9092\ntopic: orders\ngroup: billing",
        input: r#"{"id": 1, "item": "pen"}"#,
        outputs: &[r#"{"id": 1, "item": "pen"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Kafka>())
    }

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        Offset::accept(upload)
    }

    fn translate(from: &mut Translation) {
        from.under(&["kafkaConfigBean.", "kafkaConfigBean.dataFormatConfig."], |from| {
            from.text("topic", "topic", "topicName");
            Reading::translate(from);
            if from.version() == 1 && from.get_text("dataFormat", "") == "DELIMITED" {
                from.same_choice("root", "csvRecordType", "LIST");
            }
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let topics = Topics::named([("topic".to_owned(), self.topic)])?;
        Ok(Logic::Origin(Box::new(KafkaOrigin::new(self.kafka.0, topics, self.reading, context)?)))
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![Kafka::topic(given, given.text("topic")).read()]
    }
}

impl StageType for KafkaMultitopicConsumer {
    const ABOUT: About = About {
        stage_type: "kafka_multitopic_consumer",
        label: "Kafka Multitopic Consumer",
        role: Role::Origin,
        library: crate::LIBRARY,
        icon: icondata_lu::LuWaypoints,
        streamsets: &["com_streamsets_pipeline_stage_origin_multikafka_MultiKafkaDSource"],
    };

    const PARSE_RAW: Option<ParseRaw> = Some(|raw, settings, context, output| {
        BadInputCodes::Always(decode::UNPARSED).parse(raw, settings, context, output)
    });

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Read every region's orders, which are lines of CSV",
        settings: "
brokers: kafka.example.com:9092
subscription: by_pattern
topic_pattern: orders.*
format: delimited
dialect: csv
header: none",
        input: "1,pen",
        outputs: &[r#"{"0": "1", "1": "pen"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Kafka>())
    }

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        Offset::accept(upload)
    }

    fn translate(from: &mut Translation) {
        from.under(&["conf.", "conf.dataFormatConfig."], |from| {
            if from.get_text("topicSubscriptionType", "").contains("PATTERN") {
                from.set("subscription", "by_pattern");
                from.text("topic_pattern", "topicPattern", "");
            } else {
                from.list("topics", "topicList");
            }
            Reading::translate(from);
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let topics = match self.subscription {
            Subscription::ByName => {
                Topics::named(self.topics.into_iter().enumerate().map(|(at, topic)| (format!("topics[{at}]"), topic)))?
            }
            Subscription::ByPattern => {
                let pattern = Regex::compile(&self.topic_pattern);
                Topics::Matching(Box::new(pattern.map_err(|error| SettingError::new("topic_pattern", error))?))
            }
        };
        Ok(Logic::Origin(Box::new(KafkaOrigin::new(self.kafka.0, topics, self.reading, context)?)))
    }

    fn ends(given: &Given) -> Vec<End> {
        let pattern = Some(given.text("topic_pattern")).filter(|pattern| !pattern.is_empty()).map(PlaceName::Regex);
        let names = given.texts("topics").into_iter().map(PlaceName::Text).chain(pattern);
        names.map(|name| Kafka::topic(given, name).read()).collect()
    }
}
