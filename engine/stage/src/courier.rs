//! Takes what a stage remembers to a job's next engine, inside the checkpoint and so by way of the hub.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD as BASE64;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::digest::{SHA256, digest};
use ring::rand::{SecureRandom, SystemRandom};
use serde_json::json;

use crate::Json;

/// The most that travels for one stage. An engine may send it to the hub every second.
pub const MAX_PARCEL_BYTES: usize = 64 * 1024;

#[derive(Debug, Clone, Default)]
pub struct Courier {
    key: Option<LessSafeKey>,
}

/// Whether the hub may see a parcel's content.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    /// Counts and hashes.
    Figures,
    /// It travels only under a key.
    RecordValues,
}

impl Courier {
    /// Encrypts every parcel, with a secret that the engines share and the hub lacks.
    pub fn with_key(secret: &str) -> Self {
        let key = UnboundKey::new(&CHACHA20_POLY1305, digest(&SHA256, secret.as_bytes()).as_ref());
        Self { key: Some(LessSafeKey::new(key.expect("a SHA-256 digest is as long as a key"))) }
    }

    /// Null for what cannot travel.
    pub fn pack(&self, bytes: &[u8], contents: Contents) -> Json {
        match &self.key {
            _ if bytes.len() > MAX_PARCEL_BYTES => Json::Null,
            Some(key) => seal(key, bytes).map_or(Json::Null, |sealed| json!({"sealed": BASE64.encode(sealed)})),
            None if contents == Contents::Figures => json!({"plain": BASE64.encode(bytes)}),
            None => Json::Null,
        }
    }

    /// Nothing if the parcel is null, or was sealed with another key.
    pub fn unpack(&self, parcel: &Json) -> Option<Vec<u8>> {
        let decode = |name: &str| BASE64.decode(parcel[name].as_str()?).ok();
        decode("plain").or_else(|| open(self.key.as_ref()?, decode("sealed")?))
    }
}

fn seal(key: &LessSafeKey, bytes: &[u8]) -> Option<Vec<u8>> {
    let (mut nonce, mut sealed) = ([0; NONCE_LEN], bytes.to_vec());
    SystemRandom::new().fill(&mut nonce).ok()?;
    key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut sealed).ok()?;
    Some([&nonce[..], &sealed].concat())
}

fn open(key: &LessSafeKey, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
    let (nonce, sealed) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
    Some(key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), sealed).ok()?.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn record_values_travel_only_sealed_and_nothing_travels_past_the_limit() {
        let (keyless, ours, theirs) = (Courier::default(), Courier::with_key("ours"), Courier::with_key("theirs"));
        assert_eq!(keyless.pack(b"Oslo", Contents::RecordValues), Json::Null);
        assert_eq!(ours.unpack(&keyless.pack(b"17", Contents::Figures)).unwrap(), b"17");

        let parcel = ours.pack(b"Oslo", Contents::RecordValues);
        assert_eq!(Courier::with_key("ours").unpack(&parcel).unwrap(), b"Oslo");
        assert_eq!((keyless.unpack(&parcel), theirs.unpack(&parcel)), (None, None));
        assert_eq!(ours.pack(&vec![0; MAX_PARCEL_BYTES + 1], Contents::Figures), Json::Null);
    }
}
