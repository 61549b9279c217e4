//! One connection to a broker, as packets.

use std::io::{self, ErrorKind};
use std::time::Duration;

use bytes::{Buf, Bytes, BytesMut};
use millrace_connect::Waiter;
use rumqttc::mqttbytes::Error;
use rumqttc::{Connect, ConnectReturnCode, Login, Packet, PubAck, PubRec, QoS};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use uuid::Uuid;

use crate::socket::{Endpoint, Stream, within};
use crate::trouble::Trouble;

/// Room for the longest topic, beside a payload.
const ENVELOPE_BYTES: usize = super::MAX_TEXT_BYTES + 4;
const READ_BYTES: usize = 64 * 1024;
const FAREWELL: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Broker {
    pub endpoint: Endpoint,
    pub login: Option<Login>,
    pub keep_alive_seconds: u16,
    pub timeout: Duration,
}

pub struct Wire {
    /// Whether the broker has kept this client's subscriptions and messages.
    pub is_resumed: bool,
    stream: Box<dyn Stream>,
    buffer: BytesMut,
    max_payload_bytes: usize,
    /// What is still to come of a message that is too long.
    to_skip: usize,
    timeout: Duration,
}

pub enum Incoming {
    Message(Message),
    Other(Packet),
}

pub struct Message {
    pub topic: String,
    /// Nothing if it is too long.
    pub payload: Option<Bytes>,
    /// What tells the broker that it has been dealt with.
    pub receipt: Option<Packet>,
}

impl Broker {
    pub fn check(&self, waiter: &Waiter) -> Result<(), Trouble> {
        match waiter.wait(self.visit(0))? {
            Ok(wire) => Ok(waiter.wait(wire.close())?),
            // A broker that takes only the IDs that it knows cannot be tried without disturbing their sessions.
            Err(trouble) if trouble.field() == "client_id" => Ok(()),
            Err(trouble) => Err(trouble),
        }
    }

    /// Connects as a client that no one else is, and that leaves nothing behind.
    pub async fn visit(&self, max_payload_bytes: usize) -> Result<Wire, Trouble> {
        // Every broker must take 23 letters and digits.
        let id = format!("millrace{}", &Uuid::new_v4().simple().to_string()[17..]);
        self.connect(&id, true, max_payload_bytes).await
    }

    pub async fn connect(&self, id: &str, clean_session: bool, max_payload_bytes: usize) -> Result<Wire, Trouble> {
        let trouble = |field, cause: &str| {
            Trouble::new(field, "MQTT_04", format!("Cannot connect to the broker at {}: {cause}.", self.endpoint))
        };
        let failed = |error: io::Error| trouble("url", &error.to_string());
        let stream = within(self.timeout, self.endpoint.connect()).await.map_err(failed)??.map_err(failed)?;
        let (buffer, timeout) = (BytesMut::new(), self.timeout);
        let mut wire = Wire { is_resumed: false, stream, buffer, max_payload_bytes, to_skip: 0, timeout };
        let (keep_alive, login) = (self.keep_alive_seconds, self.login.clone());
        let greeting = Connect { keep_alive, clean_session, login, ..Connect::new(id) };
        wire.send([Packet::Connect(greeting)]).await.map_err(failed)?;
        let Incoming::Other(Packet::ConnAck(answer)) = wire.answer().await.map_err(failed)? else {
            return Err(trouble("url", "it does not answer as a broker does"));
        };
        match answer.code {
            ConnectReturnCode::Success => Ok(Wire { is_resumed: answer.session_present, ..wire }),
            ConnectReturnCode::RefusedProtocolVersion => Err(trouble("url", "it does not speak MQTT 3.1.1")),
            ConnectReturnCode::BadClientId => Err(trouble("client_id", "it refused the client ID")),
            ConnectReturnCode::ServiceUnavailable => Err(trouble("url", "it says that it is unavailable")),
            ConnectReturnCode::BadUserNamePassword | ConnectReturnCode::NotAuthorized => {
                Err(trouble("password", "it refused the login"))
            }
        }
    }

    pub fn lost(&self, cause: &io::Error) -> Trouble {
        Trouble::new("url", "MQTT_00", format!("The connection to the broker at {} was lost: {cause}.", self.endpoint))
    }
}

impl Wire {
    pub async fn send(&mut self, packets: impl IntoIterator<Item = Packet>) -> io::Result<()> {
        let mut bytes = BytesMut::new();
        for packet in packets {
            packet.write(&mut bytes, usize::MAX).map_err(io::Error::other)?;
        }
        let write = async {
            self.stream.write_all(&bytes).await?;
            self.stream.flush().await
        };
        within(self.timeout, write).await?
    }

    /// The next packet, which must come in time.
    pub async fn answer(&mut self) -> io::Result<Incoming> {
        within(self.timeout, self.next()).await?
    }

    /// Nothing is lost if it is dropped half-way.
    pub async fn next(&mut self) -> io::Result<Incoming> {
        loop {
            let skipped = self.to_skip.min(self.buffer.len());
            self.buffer.advance(skipped);
            self.to_skip -= skipped;
            let whole = match Packet::read(&mut self.buffer, self.max_payload_bytes + ENVELOPE_BYTES) {
                Ok(Packet::Publish(publish)) => {
                    let payload = Some(publish.payload).filter(|payload| payload.len() <= self.max_payload_bytes);
                    Some(Message { topic: publish.topic, payload, receipt: receipt(publish.qos, publish.pkid) })
                }
                Ok(other) => return Ok(Incoming::Other(other)),
                Err(Error::InsufficientBytes(_)) => None,
                Err(Error::PayloadSizeLimitExceeded(length)) if self.buffer[0] >> 4 == 3 => self.pass_over(length),
                Err(_) => return Err(io::Error::new(ErrorKind::InvalidData, "it sent what is not MQTT 3.1.1")),
            };
            if let Some(message) = whole {
                return Ok(Incoming::Message(message));
            }
            self.buffer.reserve(READ_BYTES);
            if self.stream.read_buf(&mut self.buffer).await? == 0 {
                let cause = "the broker closed it, as it does when another client connects with the same ID";
                return Err(io::Error::new(ErrorKind::UnexpectedEof, cause));
            }
        }
    }

    /// Reads on until the broker closes, since a socket that is dropped with unread data can lose what was last sent.
    pub async fn close(mut self) {
        let part = async {
            self.send([Packet::Disconnect]).await?;
            tokio::io::copy(&mut self.stream, &mut tokio::io::sink()).await
        };
        let _ = within(FAREWELL, part).await;
    }

    /// Takes the topic and the number of a message that is too long to hold, once they have come.
    fn pass_over(&mut self, length: usize) -> Option<Message> {
        let qos = rumqttc::qos((self.buffer[0] >> 1) & 3).unwrap_or(QoS::AtMostOnce);
        let header = 2 + self.buffer[1..].iter().position(|byte| byte & 0x80 == 0)?;
        let number_at = |at: usize| Some(u16::from_be_bytes(*self.buffer.get(at..)?.first_chunk()?));
        let topic_end = header + 2 + usize::from(number_at(header)?);
        let receipt = receipt(qos, number_at(topic_end)?);
        let topic = String::from_utf8_lossy(&self.buffer[header + 2..topic_end]).into_owned();
        self.to_skip = header + length;
        Some(Message { topic, payload: None, receipt })
    }
}

fn receipt(qos: QoS, number: u16) -> Option<Packet> {
    match qos {
        QoS::AtMostOnce => None,
        QoS::AtLeastOnce => Some(Packet::PubAck(PubAck::new(number))),
        QoS::ExactlyOnce => Some(Packet::PubRec(PubRec::new(number))),
    }
}
