//! The registry's REST API.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::time::Duration;

use millrace_connect::{Abandoned, Backoff, Waiter, http};
use millrace_record::RecordError;
use millrace_stage::{Json, SettingError, StageError, json};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, StatusCode, Url};

use super::{RegistryForm, references};

const MAX_ANSWER_BYTES: usize = 8 << 20;
const MAX_REFERENCES: usize = 100;
const TIMEOUT: Duration = Duration::from_secs(30);

pub struct Registry {
    form: RegistryForm,
    urls: Vec<Url>,
    client: OnceLock<Client>,
    waiter: Waiter,
}

pub enum Wanted<'a> {
    Id(u32),
    /// Its latest version.
    Subject(&'a str),
}

#[derive(Debug, Clone)]
pub enum Fault {
    /// The registry has answered that it lacks the schema, or will not take it. This is a clause that says why.
    Refused(String),
    /// No record is to blame.
    Failed(SettingError),
    Abandoned,
}

impl Registry {
    pub fn new(form: RegistryForm, waiter: Waiter) -> Result<Self, SettingError> {
        Ok(Self { urls: form.urls()?, form, client: OnceLock::new(), waiter })
    }

    /// Whether it answers, and takes the login.
    pub fn check(&self) -> Result<(), SettingError> {
        match self.request(&["schemas", "types"], None) {
            Ok(_) | Err(Fault::Refused(_)) => Ok(()),
            Err(fault) => Err(fault.at("registry_urls")),
        }
    }

    /// Its id, and its text with any schemas that it refers to written in.
    pub fn schema(&self, wanted: &Wanted) -> Result<(u32, String), Fault> {
        let (answer, id) = match *wanted {
            Wanted::Id(id) => (self.request(&["schemas", "ids", &id.to_string()], None)?, Some(id)),
            Wanted::Subject(subject) => (self.request(&["subjects", subject, "versions", "latest"], None)?, None),
        };
        if let Some(other) = answer["schemaType"].as_str().filter(|kind| *kind != "AVRO") {
            return Err(Fault::Refused(format!("the schema is {other}, and only Avro is understood")));
        }
        let id = id.map_or_else(|| id_in(&answer), Ok)?;
        let text = answer["schema"].as_str().ok_or_else(not_a_registry)?;
        let named = self.referred_to(&answer)?;
        let whole = if named.is_empty() { Ok(text.to_owned()) } else { references::write_in(text, named) };
        Ok((id, whole.map_err(|_| Fault::Refused("the schema is not JSON".to_owned()))?))
    }

    /// A schema that the subject has already keeps its id.
    pub fn register(&self, subject: &str, schema: &str) -> Result<u32, Fault> {
        id_in(&self.request(&["subjects", subject, "versions"], Some(&json!({"schema": schema})))?)
    }

    fn referred_to(&self, answer: &Json) -> Result<HashMap<String, String>, Fault> {
        let listed = |answer: &Json| answer["references"].as_array().cloned().unwrap_or_default();
        let (mut named, mut pending) = (HashMap::new(), listed(answer));
        while let Some(reference) = pending.pop() {
            let (name, subject) =
                reference["name"].as_str().zip(reference["subject"].as_str()).ok_or_else(not_a_registry)?;
            if named.len() > MAX_REFERENCES {
                return Err(Fault::Refused(format!("the schema refers to more than {MAX_REFERENCES} others")));
            }
            if !named.contains_key(name) {
                let answer =
                    self.request(&["subjects", subject, "versions", &reference["version"].to_string()], None)?;
                named.insert(name.to_owned(), answer["schema"].as_str().ok_or_else(not_a_registry)?.to_owned());
                pending.extend(listed(&answer));
            }
        }
        Ok(named)
    }

    fn request(&self, path: &[&str], body: Option<&Json>) -> Result<Json, Fault> {
        let (client, mut pauses) = (self.client()?, Backoff::new(Duration::from_millis(250), 3));
        loop {
            let mut cause = String::new();
            for url in &self.urls {
                match self.waiter.wait(self.exchange(client, url.clone(), path, body))? {
                    Ok((status, _)) if status.is_server_error() || matches!(status.as_u16(), 408 | 429) => {
                        cause = format!("it answers {status}");
                    }
                    Ok((status, answer)) => return judge(status, answer),
                    Err(failure) => cause = failure,
                }
            }
            let unreachable = || failed("registry_urls", format!("The schema registry cannot be reached: {cause}."));
            self.waiter.pause(pauses.next().ok_or_else(unreachable)?)?;
        }
    }

    async fn exchange(
        &self,
        client: &Client,
        mut url: Url,
        path: &[&str],
        body: Option<&Json>,
    ) -> Result<(StatusCode, Json), String> {
        url.path_segments_mut().expect("it is an HTTP URL").pop_if_empty().extend(path);
        let mut request = match body {
            Some(body) => {
                client.post(url).header(CONTENT_TYPE, "application/vnd.schemaregistry.v1+json").body(body.to_string())
            }
            None => client.get(url),
        };
        let login = self.form.registry_login.expose();
        if !login.is_empty() {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            request = request.basic_auth(user, Some(password));
        }
        let (mut response, mut bytes) = (request.timeout(TIMEOUT).send().await.map_err(http::cause)?, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(http::cause)? {
            bytes.extend(chunk);
            if bytes.len() > MAX_ANSWER_BYTES {
                return Err(format!("its answer is larger than {} MiB", MAX_ANSWER_BYTES >> 20));
            }
        }
        Ok((response.status(), serde_json::from_slice(&bytes).unwrap_or_default()))
    }

    fn client(&self) -> Result<&Client, Fault> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let builder = http::client_builder(&self.form.tls());
        let builder = builder.map_err(|error| failed(&format!("registry_{}", error.field), error.message))?;
        let client = builder.build().map_err(|error| failed("registry_urls", http::cause(error)))?;
        Ok(self.client.get_or_init(|| client))
    }
}

fn judge(status: StatusCode, answer: Json) -> Result<Json, Fault> {
    match status.as_u16() {
        200 if !answer.is_null() => Ok(answer),
        401 | 403 => Err(failed("registry_login", format!("The schema registry refuses this login: {status}."))),
        // Without the registry's own code, it may be any server's answer to a wrong URL.
        404 | 409 | 422 if answer["error_code"].is_number() => {
            let message = answer["message"].as_str().unwrap_or_default().trim_end_matches('.');
            Err(Fault::Refused(format!("the schema registry says: {message}")))
        }
        _ => Err(not_a_registry()),
    }
}

fn id_in(answer: &Json) -> Result<u32, Fault> {
    answer["id"].as_u64().and_then(|id| id.try_into().ok()).ok_or_else(not_a_registry)
}

fn not_a_registry() -> Fault {
    failed("registry_urls", "What answers at this URL is not a schema registry.".to_owned())
}

fn failed(field: &str, message: String) -> Fault {
    Fault::Failed(SettingError::new(field, message).with_code("schema_registry"))
}

impl Fault {
    /// For a schema that the setting `field` names.
    pub fn at(self, field: &str) -> SettingError {
        match self {
            Self::Refused(cause) => SettingError::new(field, format!("The schema cannot be used, as {cause}.")),
            Self::Failed(error) => error,
            Self::Abandoned => Abandoned.into(),
        }
    }

    /// For a schema that a record needs: the record's error, unless the run must fail.
    pub fn for_record(self, code: &'static str) -> Result<RecordError, StageError> {
        match self {
            Self::Refused(cause) => Ok(RecordError::new(code, format!("Its schema cannot be used, as {cause}."))),
            other => Err(other.at("").into()),
        }
    }
}

impl From<Abandoned> for Fault {
    fn from(Abandoned: Abandoned) -> Self {
        Self::Abandoned
    }
}
