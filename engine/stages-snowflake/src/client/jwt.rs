//! The token with which a key pair logs in.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use millrace_connect::pem_with_line_breaks;
use millrace_stage::json;
use ring::digest::{SHA256, digest};
use rustls::SignatureScheme;
use rustls::crypto::ring::sign::any_supported_type;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;

/// It serves one login, but the two clocks may differ.
const LIFE_SECONDS: i64 = 300;

/// The error says what is wrong with the key.
pub fn sign(account: &str, user: &str, pem: &str) -> Result<String, String> {
    if pem.contains("ENCRYPTED") {
        return Err("This key has a passphrase. Give what `openssl pkey -in FILE` prints.".to_owned());
    }
    let unusable = || "Give an RSA private key of 2048 to 4096 bits, in PEM.".to_owned();
    let key = PrivateKeyDer::from_pem_slice(pem_with_line_breaks(pem).as_bytes()).map_err(|_| unusable())?;
    let key = any_supported_type(&key).map_err(|_| unusable())?;
    let (signer, public) =
        key.choose_scheme(&[SignatureScheme::RSA_PKCS1_SHA256]).zip(key.public_key()).ok_or_else(unusable)?;

    let (subject, now) = (format!("{account}.{user}").to_uppercase(), jiff::Timestamp::now().as_second());
    let issuer = format!("{subject}.SHA256:{}", STANDARD.encode(digest(&SHA256, &public)));
    let claims = json!({"iss": issuer, "sub": subject, "iat": now, "exp": now + LIFE_SECONDS});
    let signed =
        [json!({"alg": "RS256", "typ": "JWT"}), claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let signature = signer.sign(signed.as_bytes()).map_err(|_| unusable())?;
    Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)))
}
