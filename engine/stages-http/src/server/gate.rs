//! Who may send requests.

use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use millrace_model::secrets::LEFT_OUT;
use millrace_stage::streamsets::{Translation, as_text};
use millrace_stage::{Form, Json, Secret, SettingError};
use ring::digest::{SHA256, digest};
use url::form_urlencoded;

use crate::message::APPLICATION_ID;

const ID_PARAMETER: &str = "sdcApplicationId";

#[derive(Form)]
pub struct Gate {
    /// If there are any, a request must have one, in the header `X-SDC-APPLICATION-ID` or as a bearer token.
    #[setting(tab = "Access", label = "Application IDs")]
    application_ids: Vec<Secret>,
    /// Also takes the ID from the query's `sdcApplicationId`, where proxies may log it.
    #[setting(label = "Allow the ID in the URL")]
    id_in_url: bool,
    /// If there are any, a request must have the basic login of one.
    users: Vec<User>,
}

#[derive(Form)]
struct User {
    /// The name to log in with.
    #[setting(required, example = "sender")]
    user: String,
    /// The user's password.
    #[setting(required, example = "a long random text")]
    password: Secret,
}

impl Gate {
    pub fn check(&self) -> Result<(), SettingError> {
        match self.application_ids.iter().position(|id| id.expose().is_empty()) {
            Some(at) => {
                Err(SettingError::new(format!("application_ids[{at}]"), "This ID is blank. Give it, or remove it."))
            }
            None => Ok(()),
        }
    }

    /// The refusal, if there is one. It takes the secrets out of the headers, which are to become attributes.
    pub fn refusal(&self, request: &mut Parts) -> Option<Response> {
        let login = request.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let with_scheme =
            |name: &str| login.filter(|(scheme, _)| scheme.eq_ignore_ascii_case(name)).map(|(_, rest)| rest.trim());
        let mut uses_login = !self.users.is_empty();
        if uses_login {
            let given = with_scheme("basic").and_then(|login| STANDARD.decode(login).ok()).unwrap_or_default();
            if !self
                .users
                .iter()
                .any(|User { user, password }| is_same(&given, &format!("{user}:{}", password.expose())))
            {
                let challenge = [(WWW_AUTHENTICATE, r#"Basic realm="pipeline""#)];
                return Some(
                    (StatusCode::UNAUTHORIZED, challenge, "Log in with a user's name and password.\n").into_response(),
                );
            }
        }
        if !self.application_ids.is_empty() {
            let mut query = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
            let in_url = query.find(|(name, _)| self.id_in_url && name == ID_PARAMETER).map(|(_, id)| id);
            let given = request.headers.get(APPLICATION_ID).and_then(|id| id.to_str().ok()).or(in_url.as_deref());
            uses_login |= given.is_none();
            let given = given.or(with_scheme("bearer")).unwrap_or_default();
            if !self.application_ids.iter().any(|id| is_same(given.as_bytes(), id.expose())) {
                return Some((StatusCode::FORBIDDEN, "The application ID is missing or wrong.\n").into_response());
            }
            request.headers.remove(APPLICATION_ID);
        }
        if uses_login {
            request.headers.remove(AUTHORIZATION);
        }
        None
    }

    /// Call it under `httpConfigs.`.
    pub fn translate(from: &mut Translation) {
        let rows = from.get("appIds").and_then(Json::as_array).into_iter().flatten();
        let mut ids: Vec<_> =
            rows.filter_map(|row| as_text(&row["credential"]).or_else(|| as_text(&row["appId"]))).collect();
        ids.retain(|id| !id.is_empty());
        // While there was just one it was required, so a blank one has been stripped.
        if let Some(id) = from.get("appId").and_then(as_text) {
            ids.push(if id.is_empty() { LEFT_OUT.to_owned() } else { id });
        }
        from.set("application_ids", ids);
        from.flag("id_in_url", "appIdViaQueryParamAllowed", false);
        if from.get_flag("tlsConfigBean.tlsEnabled", false) {
            from.table("users", "basicAuthUsers", |row| {
                row.text("user", "username", "");
                if row.has("password") { row.text("password", "password", "") } else { row.set("password", LEFT_OUT) }
            });
        }
        if from.get_flag("spnegoConfigBean.spnegoEnabled", false) {
            from.unsupported("Kerberos for HTTP senders", "spnegoConfigBean.spnegoEnabled");
        }
    }
}

pub fn without_id(query: &str) -> String {
    let kept = query.split('&').filter(|pair| pair.split('=').next() != Some(ID_PARAMETER));
    kept.collect::<Vec<_>>().join("&")
}

/// By their digests, so that the time it takes tells nothing of the secret.
fn is_same(given: &[u8], secret: &str) -> bool {
    digest(&SHA256, given).as_ref() == digest(&SHA256, secret.as_bytes()).as_ref()
}
