//! The MQTT connection.

use std::collections::BTreeSet;
use std::time::Duration;

use millrace_connect::{ClientTls, Waiter};
use millrace_model::{Stage, secrets};
use millrace_stage::ends::{ANY, Address, Given, Place, PlaceKind};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Connected, ConnectionType, Context, Form, Secret, SettingError, StageType, json};
use rumqttc::{Login, Packet, QoS, Subscribe};
use url::Url;

use super::MqttSubscriber;
use super::wire::{Broker, Incoming};
use crate::socket::{Endpoint, within};
use crate::text;

/// A broker cannot list its topics, so they are listened for.
const LISTENING: Duration = Duration::from_secs(2);

/// An MQTT broker, and the login for it.
#[derive(Form)]
pub struct Mqtt {
    /// As `mqtt://HOST:1883`, or `mqtts://HOST:8883` for TLS. `tcp://` and `ssl://` mean the same.
    #[setting(label = "Broker URL", required, address, example = "mqtt://broker.example.com:1883")]
    url: String,
    /// Blank if the broker asks for no login.
    #[setting(address)]
    user: String,
    /// The user's password.
    password: Secret,
    #[setting(flatten)]
    tls: ClientTls,
    /// How often a quiet connection is shown to be alive. With 0, it never is.
    #[setting(label = "Keep alive (seconds)", default = 60, advanced)]
    keep_alive_seconds: u16,
    /// How long to wait for a connection, and for each answer.
    #[setting(label = "Timeout (seconds)", default = 60, min = 1, advanced)]
    timeout_seconds: u32,
}

impl Mqtt {
    pub fn broker(&self) -> Result<Broker, SettingError> {
        let malformed = || SettingError::new("url", "Write it like mqtt://HOST:1883, or mqtts://HOST:8883 for TLS.");
        let url = Url::parse(self.url.trim()).map_err(|_| malformed())?;
        let endpoint = match url.scheme() {
            _ if !url.username().is_empty() || url.password().is_some() => {
                return Err(SettingError::new("url", "Give the login in User and Password, and not here."));
            }
            "mqtt" | "tcp" => Endpoint::of(&url, 1883, None),
            "mqtts" | "ssl" => Endpoint::of(&url, 8883, Some(&self.tls)),
            _ => None,
        };
        Ok(Broker {
            endpoint: endpoint.ok_or_else(malformed)?,
            login: (!self.user.is_empty()).then(|| Login::new(&self.user, self.password.expose())),
            keep_alive_seconds: self.keep_alive_seconds,
            timeout: Duration::from_secs(self.timeout_seconds.into()),
        })
    }

    pub fn translate(from: &mut Translation) {
        from.under(&["commonConf.connection.", "commonConf."], |from| {
            Connected::<Self>::translate(from, "connectionSelection", |from| {
                from.text("url", "brokerUrl", "");
                if ["ws://", "wss://"].iter().any(|scheme| from.get_text("brokerUrl", "").starts_with(scheme)) {
                    from.unsupported("MQTT over WebSocket", "brokerUrl");
                }
                if from.get_flag("useAuth", false) {
                    from.text("user", "username", "");
                    from.text("password", "password", "");
                    // An export leaves it blank, which would pass for a login that needs none.
                    if !from.has("password") {
                        from.set("password", secrets::LEFT_OUT);
                    }
                }
                from.number("keep_alive_seconds", "keepAlive", 60);
                from.under(&["commonConf.connection.tlsConfig.", "commonConf.tlsConfig."], ClientTls::translate);
            });
        });
    }

    /// A topic or a filter, at the broker of the stage that has these settings.
    pub(crate) fn topic(given: &Given, name: &str) -> Place {
        let server = Address::of(&given.text("url"), (1883, 8883)).server;
        let name =
            name.strip_prefix("$share/").and_then(|shared| shared.split_once('/')).map_or(name, |(_, name)| name);
        Place::new(PlaceKind::Topic, "MQTT", [server]).within(&name.replace('+', ANY).replace('#', "**"))
    }
}

impl ConnectionType for Mqtt {
    const TYPE: &'static str = "mqtt";
    const LABEL: &'static str = "MQTT";
    const CONTENTS: &'static str = "Topics";

    fn test(&self, context: &Context) -> Result<String, SettingError> {
        let broker = self.broker()?;
        broker.check(&Waiter::until_stop(context))?;
        Ok(format!("An MQTT 3.1.1 broker at {}", broker.endpoint))
    }

    /// Those that have a retained message, or get a message soon.
    fn contents(&self, limit: usize, context: &Context) -> Result<Vec<Vec<String>>, SettingError> {
        let (broker, waiter, mut topics) = (self.broker()?, Waiter::until_stop(context), BTreeSet::new());
        let mut wire = waiter.wait(broker.visit(0))??;
        let listen = async {
            wire.send([Packet::Subscribe(Subscribe { pkid: 1, ..Subscribe::new("#", QoS::AtMostOnce) })]).await?;
            while topics.len() < limit {
                if let Incoming::Message(message) = wire.next().await? {
                    topics.insert(message.topic);
                }
            }
            Ok(())
        };
        waiter.wait(within(LISTENING, listen))?.unwrap_or(Ok(())).map_err(|error| broker.lost(&error))?;
        Ok(topics.into_iter().map(|topic| vec![topic]).collect())
    }

    fn reader(item: &[String]) -> Stage {
        let topics = json!([text::literal(&item.join("/"))]);
        let settings = [("topics".to_owned(), topics), ("format".to_owned(), "text".into())].into_iter().collect();
        Stage { settings, ..Stage::new("topic", MqttSubscriber::ABOUT.stage_type) }
    }
}
