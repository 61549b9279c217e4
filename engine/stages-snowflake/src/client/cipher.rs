//! The encryption that an internal stage expects of its files: AES-CBC under a key of the file's own, which is sent
//! along under the stage's key.

use aes::cipher::consts::U16;
use aes::cipher::{Array, BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use millrace_stage::{Json, json};
use ring::rand::{SecureRandom, SystemRandom};

const BLOCK: usize = 16;

/// What Snowflake needs in order to read a file. The key and the IV are in base64.
pub struct Envelope {
    pub key: String,
    pub iv: String,
    pub description: String,
}

/// `material` is the `encryptionMaterial` of the answer to PUT. Nothing if that makes no sense.
pub fn seal(material: &Json, content: &mut Vec<u8>) -> Option<Envelope> {
    let stage_key = STANDARD.decode(material["queryStageMasterKey"].as_str()?).ok()?;
    let (mut file_key, mut iv, random) = (vec![0; stage_key.len()], [0; BLOCK], SystemRandom::new());
    random.fill(&mut file_key).and(random.fill(&mut iv)).ok()?;
    encrypt(&file_key, Some(iv), content)?;
    encrypt(&stage_key, None, &mut file_key)?;
    let key_id = material["smkId"].as_str().map_or_else(|| material["smkId"].to_string(), str::to_owned);
    let description =
        json!({"queryId": material["queryId"], "smkId": key_id, "keySize": (stage_key.len() * 8).to_string()});
    Some(Envelope { key: STANDARD.encode(file_key), iv: STANDARD.encode(iv), description: description.to_string() })
}

/// With PKCS #7 padding: in CBC mode given an IV, and otherwise in ECB.
fn encrypt(key: &[u8], iv: Option<[u8; BLOCK]>, bytes: &mut Vec<u8>) -> Option<()> {
    let padding = BLOCK - bytes.len() % BLOCK;
    bytes.resize(bytes.len() + padding, padding as u8);
    match key.len() {
        16 => chain(&Aes128::new_from_slice(key).ok()?, iv, bytes),
        24 => chain(&Aes192::new_from_slice(key).ok()?, iv, bytes),
        _ => chain(&Aes256::new_from_slice(key).ok()?, iv, bytes),
    }
    Some(())
}

fn chain(cipher: &impl BlockCipherEncrypt<BlockSize = U16>, mut previous: Option<[u8; BLOCK]>, bytes: &mut [u8]) {
    for block in bytes.as_chunks_mut::<BLOCK>().0 {
        let mask = previous.unwrap_or_default();
        let mut mixed = Array::from(std::array::from_fn::<u8, BLOCK, _>(|at| block[at] ^ mask[at]));
        cipher.encrypt_block(&mut mixed);
        *block = mixed.into();
        previous = previous.and(Some(*block));
    }
}
