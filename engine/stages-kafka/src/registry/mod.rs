//! A Confluent schema registry, and the five bytes with which a message names its schema there.

mod client;
mod references;

use millrace_connect::ClientTls;
use millrace_model::secrets;
use millrace_stage::streamsets::{Translation, as_text};
use millrace_stage::{Form, Json, LongText, Secret, SettingError};
use reqwest::Url;

pub use self::client::{Fault, Registry, Wanted};
use crate::cluster::JavaProperties;

/// How many schemas a stage remembers. Past that, it starts afresh.
pub const MAX_SCHEMAS: usize = 1_000;

#[derive(Form, Clone)]
pub struct RegistryForm {
    /// Those of one Confluent schema registry, which are tried in turn. Leave this empty to do without one.
    #[setting(label = "Registry URLs", address, example = "https://registry.example.com")]
    registry_urls: Vec<String>,
    /// As `USER:PASSWORD`, or an API key and its secret, if the registry asks for a login.
    registry_login: Secret,
    /// In PEM. If given, the registry's certificate must be from this authority.
    #[setting(label = "Registry's CA certificate", address, advanced)]
    registry_ca_certificate: LongText,
    /// In PEM, for a registry that asks for one.
    #[setting(advanced)]
    registry_client_certificate: LongText,
    /// That certificate's private key, in PEM.
    #[setting(advanced)]
    registry_client_key: Secret,
}

impl RegistryForm {
    pub fn is_given(&self) -> bool {
        !self.registry_urls.is_empty()
    }

    pub fn missing(need: &str) -> SettingError {
        SettingError::new("registry_urls", format!("{need} needs a schema registry.")).with_code("KAFKA_71")
    }

    fn urls(&self) -> Result<Vec<Url>, SettingError> {
        let parse = |(at, text): (usize, &String)| {
            let is_usable = |url: &Url| matches!(url.scheme(), "http" | "https") && url.password().is_none();
            let message = "Give a URL that starts with http:// or https://, and has no password in it.";
            Url::parse(text.trim())
                .ok()
                .filter(is_usable)
                .ok_or(SettingError::new(format!("registry_urls[{at}]"), message))
        };
        self.registry_urls.iter().enumerate().map(parse).collect()
    }

    fn tls(&self) -> ClientTls {
        ClientTls {
            ca_certificate: self.registry_ca_certificate.clone(),
            client_certificate: self.registry_client_certificate.clone(),
            client_key: self.registry_client_key.clone(),
        }
    }

    /// `urls` and `login` are the names of the original's settings.
    pub fn translate(from: &mut Translation, java: &mut JavaProperties, urls: &str, login: &str) {
        let listed = from.get(urls).and_then(Json::as_array).into_iter().flatten().filter_map(as_text);
        let listed = java.take("schema.registry.url").unwrap_or_else(|| listed.collect::<Vec<_>>().join(","));
        let urls = listed.split(',').map(str::trim).filter(|url| !url.is_empty());
        from.set("registry_urls", urls.collect::<Vec<_>>());
        match java.take("basic.auth.user.info") {
            Some(login) if login.is_empty() => from.set("registry_login", secrets::LEFT_OUT),
            Some(login) => from.set("registry_login", login),
            None => from.text("registry_login", login, ""),
        }
    }

    /// Says which schema the original looks up.
    pub fn translate_lookup(from: &mut Translation) {
        match from.get_text("schemaLookupMode", "SUBJECT").as_str() {
            "SUBJECT" => from.text("subject", "subject", ""),
            "ID" if from.has("schemaId") => from.number("schema_id", "schemaId", 0),
            _ => {}
        }
    }
}

/// The schema's id, and the Avro that follows it.
pub fn unframe(message: &[u8]) -> Option<(u32, &[u8])> {
    let ([0, id @ ..], datum) = message.split_first_chunk::<5>()? else { return None };
    Some((u32::from_be_bytes(*id), datum))
}

pub fn frame(id: u32, datum: &[u8]) -> Vec<u8> {
    [&[0][..], &id.to_be_bytes(), datum].concat()
}
