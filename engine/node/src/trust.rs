//! Whom the engine believes: the hub that welcomed it, and the tickets that this hub or the engine itself has signed.

use std::sync::{PoisonError, RwLock};

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use millrace_protocol::link::Welcome;
use millrace_protocol::ticket::Claims;
use ring::hmac;
use ring::rand::SystemRandom;
use ring::signature::{ED25519, UnparsedPublicKey};

#[derive(Default)]
pub struct Trust(RwLock<Option<Hub>>);

struct Hub {
    welcome: Welcome,
    /// The hub's clock minus ours.
    skew: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum BadTicket {
    #[error("This engine has not reached its hub yet, so it cannot check tickets.")]
    NoHub,
    #[error("This needs a ticket that the engine's hub has signed.")]
    NotSigned,
    #[error("The ticket is for another engine.")]
    OtherEngine,
    #[error("The ticket has expired. Ask the hub for a new one.")]
    Expired,
}

impl Trust {
    pub fn accept(&self, welcome: Welcome, now: i64) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = Some(Hub { skew: welcome.now - now, welcome });
    }

    pub fn engine_id(&self) -> String {
        self.with_hub(|hub| hub.welcome.engine.clone()).unwrap_or_default()
    }

    pub fn is_hub_origin(&self, origin: &[u8]) -> bool {
        self.with_hub(|hub| hub.welcome.origins.iter().any(|known| known.as_bytes() == origin)).unwrap_or(false)
    }

    pub fn check(&self, ticket: &str, now: i64) -> Result<Claims, BadTicket> {
        let check = |hub: &Hub| match signed_claims(ticket, &hub.welcome.ticket_key) {
            None => Err(BadTicket::NotSigned),
            Some(claims) if claims.engine != hub.welcome.engine => Err(BadTicket::OtherEngine),
            Some(claims) if claims.expires_at < now + hub.skew => Err(BadTicket::Expired),
            Some(claims) => Ok(claims),
        };
        self.with_hub(check).unwrap_or(Err(BadTicket::NoHub))
    }

    fn with_hub<R>(&self, read: impl FnOnce(&Hub) -> R) -> Option<R> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).as_ref().map(read)
    }
}

fn signed_claims(ticket: &str, key: &str) -> Option<Claims> {
    let decode = |text: &str| URL_SAFE_NO_PAD.decode(text).ok();
    let (claims, signature) = ticket.split_once('.')?;
    UnparsedPublicKey::new(&ED25519, decode(key)?).verify(claims.as_bytes(), &decode(signature)?).ok()?;
    serde_json::from_slice(&decode(claims)?).ok()
}

/// Those that the engine gives its own administrator. They end with the process.
pub struct OwnTickets(hmac::Key);

impl OwnTickets {
    pub fn new() -> std::io::Result<Self> {
        let key = hmac::Key::generate(hmac::HMAC_SHA256, &SystemRandom::new());
        key.map(Self).map_err(|_| std::io::Error::other("the system gives no random numbers"))
    }

    pub fn sign(&self, claims: &Claims) -> String {
        let claims = URL_SAFE_NO_PAD.encode(serde_json::json!(claims).to_string());
        format!("{claims}.{}", URL_SAFE_NO_PAD.encode(hmac::sign(&self.0, claims.as_bytes())))
    }

    pub fn check(&self, ticket: &str, now: i64) -> Option<Claims> {
        let (claims, signature) = ticket.split_once('.')?;
        hmac::verify(&self.0, claims.as_bytes(), &URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
        let claims: Claims = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(claims).ok()?).ok()?;
        (now <= claims.expires_at).then_some(claims)
    }
}

pub fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

#[cfg(test)]
mod tests {
    use millrace_protocol::ticket::Grant;
    use ring::signature::{Ed25519KeyPair, KeyPair};

    use super::*;

    fn key(seed: u8) -> Ed25519KeyPair {
        Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
    }

    fn ticket(key: &Ed25519KeyPair, engine: &str, expires_at: i64) -> String {
        let (organization, user, user_name) = (String::new(), "u1".to_owned(), String::new());
        let (engine, grant, may_execute, may_see_records) = (engine.into(), Grant::Author, true, true);
        let claims = Claims { engine, organization, user, user_name, grant, may_execute, may_see_records, expires_at };
        let claims = URL_SAFE_NO_PAD.encode(serde_json::to_vec(&claims).unwrap());
        format!("{claims}.{}", URL_SAFE_NO_PAD.encode(key.sign(claims.as_bytes())))
    }

    #[test]
    fn only_the_hubs_fresh_ticket_for_this_engine_passes_whatever_our_clock_says() {
        let trust = Trust::default();
        let good = ticket(&key(1), "e1", 1_060_000);
        assert_eq!(trust.check(&good, 0), Err(BadTicket::NoHub));

        let ticket_key = URL_SAFE_NO_PAD.encode(key(1).public_key());
        trust.accept(Welcome { engine: "e1".into(), ticket_key, origins: Vec::new(), now: 1_000_000 }, 5_000_000);
        assert_eq!(trust.check(&good, 5_059_000).unwrap().user, "u1");
        assert_eq!(trust.check(&good, 5_061_000), Err(BadTicket::Expired));
        assert_eq!(trust.check(&ticket(&key(1), "e2", 1_060_000), 5_000_000), Err(BadTicket::OtherEngine));
        assert_eq!(trust.check(&ticket(&key(2), "e1", 1_060_000), 5_000_000), Err(BadTicket::NotSigned));
        let longer = ticket(&key(1), "e1", i64::MAX);
        let spliced = format!("{}.{}", longer.split_once('.').unwrap().0, good.split_once('.').unwrap().1);
        assert_eq!(trust.check(&spliced, 5_000_000), Err(BadTicket::NotSigned));
    }
}
