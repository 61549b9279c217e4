//! The StreamSets mapping of the HTTP connection: its URL, its login and the headers that are secrets.

use millrace_connect::ClientTls;
use millrace_model::secrets::LEFT_OUT;
use millrace_stage::streamsets::{Translation, as_text};
use millrace_stage::{Connected, Json, json};
use reqwest::header::AUTHORIZATION;

use super::address;
use super::connection::Http;
use super::oauth::OAuth;
use crate::message::is_secret_name;

impl Http {
    /// Call it under `conf.`.
    pub fn translate(from: &mut Translation) {
        Connected::<Self>::translate(from, "connectionSelection", |from| {
            let url = from.get_text("resourceUrl", "");
            from.set("url", address::divide(url.trim()).0);
            from.under(&["conf.client."], Self::translate_client);
            let mut secret = pairs(from, "secureHeaders");
            secret.extend(pairs(from, "headers").into_iter().filter(|(name, value)| is_secret_header(name, value)));
            let has_login =
                from.get_text("client.authType", "NONE") != "NONE" || from.get_flag("client.useOAuth2", false);
            secret.retain(|(name, value)| {
                let token = value.strip_prefix("Bearer ").filter(|_| !has_login && AUTHORIZATION == name.as_str());
                if let Some(token) = token {
                    from.set("authentication", "bearer");
                    from.set("token", token);
                }
                token.is_none()
            });
            from.set("secret_headers", rows(secret));
        });
    }

    fn translate_client(from: &mut Translation) {
        match from.get_text("authType", "NONE").as_str() {
            kind @ ("NONE" | "BASIC") if from.get_flag("useOAuth2", false) => {
                from.set("authentication", "oauth2");
                from.under(&["conf.client.oauth2."], |from| OAuth::translate(from, kind == "BASIC"));
            }
            "NONE" => {}
            "BASIC" => {
                from.set("authentication", "basic");
                from.text("user", "basicAuth.username", "");
                translate_secret(from, "password", "basicAuth.password");
            }
            other => from.unsupported(&format!("HTTP authentication of the type {other}"), "authType"),
        }
        if from.get_flag("useProxy", false) {
            from.text("proxy_url", "proxy.uri", "");
            from.text("proxy_user", "proxy.username", "");
            from.text("proxy_password", "proxy.password", "");
        }
        from.under(&["conf.client.tlsConfig."], ClientTls::translate);
        let stores = ["sslConfig.trustStorePath", "sslConfig.keyStorePath"];
        if stores.iter().any(|&store| from.has(store)) {
            from.unsupported("A Java keystore or truststore", stores);
        }
        if from.get_flag("requestLoggingConfig.enableRequestLogging", false) {
            from.harmless("Logging HTTP requests", "requestLoggingConfig.enableRequestLogging");
        }
    }
}

/// An export leaves a secret blank, which would pass for a login that needs none.
pub fn translate_secret(from: &mut Translation, ours: &str, theirs: &str) {
    if from.has(theirs) { from.text(ours, theirs, "") } else { from.set(ours, LEFT_OUT) }
}

/// Whether an ordinary header of an export is better kept as a secret.
pub fn is_secret_header(name: &str, value: &str) -> bool {
    (is_secret_name(name) || value.contains("credential:get")) && !value.contains("record:")
}

/// The entries of one of Data Collector's maps.
pub fn pairs(from: &Translation, name: &str) -> Vec<(String, String)> {
    let entries = from.get(name).and_then(Json::as_array).into_iter().flatten();
    let pair = |entry: &Json| Some((as_text(&entry["key"])?, as_text(&entry["value"]).unwrap_or_default()));
    entries.filter_map(pair).filter(|(name, _)| !name.is_empty()).collect()
}

pub fn rows(pairs: impl IntoIterator<Item = (String, String)>) -> Json {
    pairs.into_iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}
