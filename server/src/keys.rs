//! The hub's keys, and all that is done with them. They stay out of the database, so that a dump opens nothing.

use std::path::PathBuf;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SecureRandom, SystemRandom};
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use ring::{digest, hmac};

use crate::StartError;
use crate::data_dir::DataDir;
use crate::error::{Error, Result};

/// Holds one random seed, from which every key is derived. During a rotation, the former seed is on a second line.
const FILE: &str = "hub.key";

pub struct Keys {
    /// Tells this seed from another without revealing it.
    pub id: String,
    signing: Ed25519KeyPair,
    sealing: LessSafeKey,
    fingerprinting: hmac::Key,
}

impl Keys {
    /// Reads the keys or makes them, provided that they are the ones that everything `in_use` names. While a rotation
    /// is unfinished, it also gives those from before.
    pub fn open(data_dir: &DataDir, in_use: &[String]) -> Result<(Self, Option<Self>), StartError> {
        let seeds = match data_dir.read(FILE)? {
            Some(seeds) => seeds,
            None if in_use.is_empty() => {
                let seed = random_text()?;
                data_dir.write(FILE, &seed)?;
                seed
            }
            None => return Err(Self::mismatch(data_dir)),
        };
        let damaged = || StartError::DamagedKeys { path: data_dir.path(FILE) };
        let mut all = seeds.lines().map(|seed| Self::derive(seed).ok_or_else(damaged));
        let (current, former) = (all.next().ok_or_else(damaged)??, all.next().transpose()?);
        let is_known = |id: &String| *id == current.id || former.as_ref().is_some_and(|former| *id == former.id);
        if in_use.iter().all(is_known) { Ok((current, former)) } else { Err(Self::mismatch(data_dir)) }
    }

    /// Puts a new seed before the present one, unless a rotation is unfinished.
    pub fn begin_rotation(data_dir: &DataDir) -> Result<(), StartError> {
        match data_dir.read(FILE)?.filter(|seeds| seeds.lines().count() == 1) {
            Some(seed) => data_dir.write(FILE, &format!("{}\n{seed}", random_text()?)),
            None => Ok(()),
        }
    }

    /// For when nothing is sealed with these keys any more. Their seed gets a file of its own, since backups need it.
    pub fn retire(self, data_dir: &DataDir) -> Result<PathBuf, StartError> {
        let (seeds, name) = (data_dir.read(FILE)?.unwrap_or_default(), format!("{FILE}.retired-{}", &self.id[..8]));
        let (current, former) = seeds.split_once('\n').ok_or_else(|| Self::mismatch(data_dir))?;
        data_dir.write(&name, former)?;
        data_dir.write(FILE, current.trim()).map(|()| data_dir.path(&name))
    }

    /// The error for keys that are not those in use.
    pub fn mismatch(data_dir: &DataDir) -> StartError {
        StartError::OtherKeys { path: data_dir.path(FILE) }
    }

    fn derive(seed: &str) -> Option<Self> {
        let seed = BASE64.decode(seed).ok().filter(|seed| seed.len() == 32)?;
        let root = hmac::Key::new(hmac::HMAC_SHA256, &seed);
        let key_for = |purpose: &str| hmac::sign(&root, purpose.as_bytes());
        Some(Self {
            id: hex(&key_for("id").as_ref()[..16]),
            signing: Ed25519KeyPair::from_seed_unchecked(key_for("signing").as_ref()).ok()?,
            sealing: LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, key_for("sealing").as_ref()).ok()?),
            fingerprinting: hmac::Key::new(hmac::HMAC_SHA256, key_for("fingerprinting").as_ref()),
        })
    }

    pub fn public_key(&self) -> String {
        BASE64.encode(self.signing.public_key())
    }

    /// `PAYLOAD.SIGNATURE`, which the holder of the public key can check.
    pub fn sign(&self, payload: &[u8]) -> String {
        let payload = BASE64.encode(payload);
        format!("{payload}.{}", BASE64.encode(self.signing.sign(payload.as_bytes())))
    }

    /// The payload, if [`Self::sign`] made this text.
    pub fn verify(&self, signed: &str) -> Option<Vec<u8>> {
        let (payload, signature) = signed.split_once('.')?;
        let key = UnparsedPublicKey::new(&ED25519, self.signing.public_key());
        key.verify(payload.as_bytes(), &BASE64.decode(signature).ok()?).ok()?;
        BASE64.decode(payload).ok()
    }

    /// Encrypts text so that it opens only with the same `context`.
    pub fn seal(&self, plain: &str, context: &str) -> Result<String> {
        let nonce = random::<NONCE_LEN>()?;
        let mut sealed = plain.as_bytes().to_vec();
        self.sealing
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(context), &mut sealed)
            .map_err(Error::internal)?;
        Ok(BASE64.encode([&nonce[..], &sealed].concat()))
    }

    pub fn unseal(&self, sealed: &str, context: &str) -> Option<String> {
        let mut bytes = BASE64.decode(sealed).ok()?;
        let (nonce, sealed) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
        let plain =
            self.sealing.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(context), sealed).ok()?;
        String::from_utf8(plain.to_vec()).ok()
    }

    /// A keyed hash in the shape of an id: the same for the same parts, and not to be guessed from them.
    pub fn fingerprint<'a>(&self, parts: impl IntoIterator<Item = &'a str>) -> String {
        let mut context = hmac::Context::with_key(&self.fingerprinting);
        for part in parts {
            context.update(&(part.len() as u64).to_be_bytes());
            context.update(part.as_bytes());
        }
        hex(&context.sign().as_ref()[..16])
    }
}

/// 256 random bits, as text that is safe in a URL.
pub fn random_text() -> Result<String> {
    Ok(BASE64.encode(random::<32>()?))
}

/// What is stored in place of a random credential. Those cannot be guessed, so it need not be slow.
pub fn hash(credential: &str) -> String {
    hex(digest::digest(&digest::SHA256, credential.as_bytes()).as_ref())
}

pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    BASE64.decode(text).ok()
}

fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).map_err(|_| Error::internal("the system gives no random numbers"))?;
    Ok(bytes)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys() -> Keys {
        Keys::derive(&random_text().unwrap()).unwrap()
    }

    #[test]
    fn sealed_text_opens_only_with_its_key_and_context() {
        let (ours, theirs) = (keys(), keys());
        let sealed = ours.seal("t0p/s3cret+x", "here").unwrap();
        assert_eq!(ours.unseal(&sealed, "here").as_deref(), Some("t0p/s3cret+x"));
        assert_eq!(ours.unseal(&sealed, "there"), None);
        assert_eq!(theirs.unseal(&sealed, "here"), None);
        assert_eq!(ours.unseal("AA", "here"), None);
    }

    #[test]
    fn a_signature_holds_only_for_its_key_and_payload() {
        let (ours, theirs) = (keys(), keys());
        let signed = ours.sign(b"claims");
        assert_eq!(ours.verify(&signed).as_deref(), Some(&b"claims"[..]));
        assert_eq!(theirs.verify(&signed), None);
        assert_eq!(ours.verify(&signed.replacen('Y', "Z", 1)), None);
    }

    #[test]
    fn a_fingerprint_minds_where_its_parts_end() {
        let keys = keys();
        assert_eq!(keys.fingerprint(["ab", "c"]), keys.fingerprint(["ab", "c"]));
        assert_ne!(keys.fingerprint(["ab", "c"]), keys.fingerprint(["a", "bc"]));
    }
}
