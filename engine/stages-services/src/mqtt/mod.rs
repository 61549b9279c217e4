//! MQTT 3.1.1: an origin, a destination, and their connection.
//!
//! Only rumqttc's packets are used, and not its event loop, which cannot stop reading while it goes on acknowledging
//! and pinging, and which fails on the rest of a QoS 2 exchange that an earlier connection began.

mod connection;
mod inbox;
mod origin;
mod publisher;
mod sender;
mod subscriber;
mod wire;

use millrace_stage::Choice;
use millrace_stage::streamsets::Translation;
pub use publisher::MqttPublisher;
use rumqttc::QoS;
pub use subscriber::MqttSubscriber;

const LIBRARY: &str = "mqtt";
/// Data Collector's, which its stages start with.
const USUAL_CLIENT_ID: &str = "${pipeline:id()}";
/// Of any text in a packet.
const MAX_TEXT_BYTES: usize = u16::MAX as usize;

#[derive(Debug, Clone, Copy, Choice)]
enum Quality {
    #[choice(value = "at_most_once", label = "0: at most once")]
    Zero,
    #[choice(value = "at_least_once", label = "1: at least once")]
    One,
    #[choice(value = "exactly_once", label = "2: exactly once")]
    Two,
}

impl Quality {
    fn qos(self) -> QoS {
        match self {
            Self::Zero => QoS::AtMostOnce,
            Self::One => QoS::AtLeastOnce,
            Self::Two => QoS::ExactlyOnce,
        }
    }
}

/// What both stages have beside their connection.
fn translate_client(from: &mut Translation) {
    connection::Mqtt::translate(from);
    from.text("client_id", "commonConf.clientId", USUAL_CLIENT_ID);
    from.same_choice("qos", "commonConf.qos", "AT_MOST_ONCE");
}

/// A broker closes the connection of a client that sends any other text.
fn is_sendable(text: &str) -> bool {
    let is_noncharacter = |letter: char| matches!(letter, '\u{fdd0}'..='\u{fdef}') || letter as u32 & 0xfffe == 0xfffe;
    (1..=MAX_TEXT_BYTES).contains(&text.len()) && !text.contains(|it: char| it.is_control() || is_noncharacter(it))
}
