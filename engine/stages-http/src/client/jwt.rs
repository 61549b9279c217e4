//! The signed claims that the JWT grant exchanges for an access token.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use millrace_connect::pem_with_line_breaks;
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form, Json, Secret, SettingError, Settings, json};
use ring::hmac;
use ring::rand::SystemRandom;
use ring::signature::{self, RsaEncoding, RsaKeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;

use super::streamsets::translate_secret;
use crate::template::{Scene, Template};

const LIFETIME_SECONDS: i64 = 300;

#[derive(Form)]
pub struct JwtForm {
    /// How the claims are signed.
    #[setting(label = "JWT algorithm", default = "RS256")]
    jwt_algorithm: Algorithm,
    /// An RSA private key in PEM or, for HMAC, the shared key in base64.
    #[setting(label = "JWT key")]
    jwt_key: Secret,
    /// A JSON object. Unless it has `exp`, that and `iat` are added.
    #[setting(label = "JWT claims", example = r#"{"iss": "loader", "aud": "https://login.example.com"}"#)]
    jwt_claims: Template,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Algorithm {
    #[choice(value = "RS256", label = "RS256")]
    Rs256,
    #[choice(value = "RS384", label = "RS384")]
    Rs384,
    #[choice(value = "RS512", label = "RS512")]
    Rs512,
    #[choice(value = "HS256", label = "HS256")]
    Hs256,
    #[choice(value = "HS384", label = "HS384")]
    Hs384,
    #[choice(value = "HS512", label = "HS512")]
    Hs512,
    #[choice(value = "none", label = "Unsigned")]
    None,
}

pub struct Assertion {
    algorithm: &'static str,
    signer: Signer,
    claims: Template,
}

enum Signer {
    Rsa(Box<RsaKeyPair>, &'static dyn RsaEncoding),
    Hmac(Box<hmac::Key>),
    None,
}

impl JwtForm {
    pub fn assertion(&self) -> Result<Assertion, SettingError> {
        let key = self.jwt_key.expose();
        let signer = match self.jwt_algorithm {
            Algorithm::Rs256 => rsa(key, &signature::RSA_PKCS1_SHA256)?,
            Algorithm::Rs384 => rsa(key, &signature::RSA_PKCS1_SHA384)?,
            Algorithm::Rs512 => rsa(key, &signature::RSA_PKCS1_SHA512)?,
            Algorithm::Hs256 => shared(key, hmac::HMAC_SHA256)?,
            Algorithm::Hs384 => shared(key, hmac::HMAC_SHA384)?,
            Algorithm::Hs512 => shared(key, hmac::HMAC_SHA512)?,
            Algorithm::None => Signer::None,
        };
        let named = Algorithm::OPTIONS.iter().find(|(algorithm, ..)| *algorithm == self.jwt_algorithm);
        Ok(Assertion { algorithm: named.expect("each is an option").1, signer, claims: self.jwt_claims.clone() })
    }

    pub fn translate(from: &mut Translation) {
        if from.choice("jwt_algorithm", "algorithm", "NONE", &[("NONE", "none")]) != "NONE" {
            translate_secret(from, "jwt_key", "key");
        }
        from.text("jwt_claims", "jwtClaims", "");
        if from.has("jwtHeaders") || from.get_flag("useCustomAssertion", false) {
            from.unsupported("A JWT with custom headers or a custom assertion", ["jwtHeaders", "useCustomAssertion"]);
        }
    }
}

impl Assertion {
    pub fn sign(&self) -> Result<String, SettingError> {
        let text = self.claims.text(Scene::default()).ok();
        let mut claims: Settings = text.and_then(|text| serde_json::from_str(&text).ok()).ok_or_else(|| {
            SettingError::new("jwt_claims", "The claims must give a JSON object, without a record.")
                .with_code("HTTP_25")
        })?;
        if !claims.contains_key("exp") {
            let now = jiff::Timestamp::now().as_second();
            claims.entry("iat").or_insert(now.into());
            claims.insert("exp".to_owned(), (now + LIFETIME_SECONDS).into());
        }
        let parts = [json!({"alg": self.algorithm, "typ": "JWT"}), Json::Object(claims)];
        let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let signature = match &self.signer {
            Signer::Rsa(key, padding) => {
                let mut signature = vec![0; key.public().modulus_len()];
                key.sign(*padding, &SystemRandom::new(), signed.as_bytes(), &mut signature)
                    .map_err(|_| bad_key("The claims cannot be signed with this key."))?;
                signature
            }
            Signer::Hmac(key) => hmac::sign(key, signed.as_bytes()).as_ref().to_vec(),
            Signer::None => Vec::new(),
        };
        Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)))
    }
}

fn rsa(text: &str, padding: &'static dyn RsaEncoding) -> Result<Signer, SettingError> {
    let key = match PrivateKeyDer::from_pem_slice(pem_with_line_breaks(text).as_bytes()) {
        Ok(PrivateKeyDer::Pkcs1(key)) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok(),
        Ok(key) => RsaKeyPair::from_pkcs8(key.secret_der()).ok(),
        Err(_) => decode(text).and_then(|bare| RsaKeyPair::from_pkcs8(&bare).ok()),
    };
    let key =
        key.ok_or_else(|| bad_key("Give an RSA private key of 2048 to 4096 bits in PEM, without a passphrase."))?;
    Ok(Signer::Rsa(Box::new(key), padding))
}

fn shared(text: &str, algorithm: hmac::Algorithm) -> Result<Signer, SettingError> {
    let key = decode(text).ok_or_else(|| bad_key("Give the shared key in base64."))?;
    Ok(Signer::Hmac(Box::new(hmac::Key::new(algorithm, &key))))
}

fn decode(base64: &str) -> Option<Vec<u8>> {
    let digits: String = base64.chars().filter(|letter| !letter.is_whitespace() && *letter != '=').collect();
    STANDARD_NO_PAD.decode(digits).ok().filter(|bytes| !bytes.is_empty())
}

fn bad_key(message: &str) -> SettingError {
    SettingError::new("jwt_key", message).with_code("HTTP_27")
}
