//! What is asked: the settings for a request, and the request that they make of a record.

use bytes::Bytes;
use millrace_record::RecordError;
use millrace_record::expression::{self, Expression};
use millrace_stage::form::Setting;
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form, SettingError};
use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::address::{self, Address};
use super::connection::Server;
use super::streamsets::{is_secret_header, pairs, rows};
use crate::message::{header_name, header_value, is_secret_name};
use crate::template::{self, MISPLACED_CREDENTIAL, Scene, Template};

#[derive(Form)]
pub struct RequestForm {
    /// What follows the URL. A record's values are percent-encoded here. `${startAt}` is the page number or offset.
    #[setting(tab = "Request", example = "/orders?since=2024-01-01")]
    path: Template,
    /// The request's method.
    #[setting(default = "get")]
    method: MethodChoice,
    /// Gives the method's name.
    #[setting(required, example = "PUT", when(method = "expression"))]
    method_expression: Option<Expression>,
    /// Sent with each request. A key or a password belongs in the secret headers.
    headers: Vec<HeaderRow>,
    /// Inserts a record's values as Data Collector does: in the path they keep their slashes and percent signs, and in
    /// a JSON body they are not escaped.
    #[setting(advanced)]
    loose_values: bool,
}

#[derive(Form)]
struct HeaderRow {
    /// The header's name.
    #[setting(required, example = "Accept")]
    name: String,
    /// Text or an expression.
    #[setting(example = "application/json")]
    value: Option<Expression>,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum MethodChoice {
    #[choice(label = "GET")]
    Get,
    #[choice(label = "POST")]
    Post,
    #[choice(label = "PUT")]
    Put,
    #[choice(label = "PATCH")]
    Patch,
    #[choice(label = "DELETE")]
    Delete,
    #[choice(label = "HEAD")]
    Head,
    #[choice(label = "Given by an expression")]
    Expression,
}

/// For the stages whose request's body is written out.
#[derive(Form, Default)]
pub struct BodyForm {
    /// In JSON, a record's values are escaped where they stand between quotes.
    #[setting(when(method = ["post", "put", "patch", "delete", "expression"]))]
    body: Template,
    /// Unless a header gives it.
    #[setting(default = "application/json", when(method = ["post", "put", "patch", "delete", "expression"]))]
    content_type: String,
}

#[derive(Clone, PartialEq)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    /// The URL as the settings gave it. The headers and the body are for this server alone.
    pub home: Url,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
}

/// Makes requests.
pub struct Requests {
    address: Address,
    method: MethodChoice,
    method_expression: Option<Expression>,
    headers: Vec<(HeaderName, Option<Expression>)>,
    body: Template,
    content_type: Option<HeaderValue>,
}

impl Request {
    pub fn get(url: Url) -> Self {
        Self { method: Method::GET, home: url.clone(), url, headers: HeaderMap::new(), body: None }
    }
}

impl RequestForm {
    pub fn requests(self, body: BodyForm, server: &Server) -> Result<Requests, SettingError> {
        let mut headers = Vec::new();
        for (at, HeaderRow { name, value }) in self.headers.into_iter().enumerate() {
            let within = |error: SettingError| error.within(&format!("headers[{at}]"));
            if value.as_ref().is_some_and(|value| value.text().contains("credential:get")) {
                return Err(within(SettingError::new("value", MISPLACED_CREDENTIAL)));
            }
            headers.push((header_name(&name).map_err(within)?, value));
        }
        let requests = Requests {
            address: Address { start: server.start.clone(), path: self.path, is_loose: self.loose_values },
            method: self.method,
            method_expression: self.method_expression,
            headers,
            content_type: content_type(&body.content_type)?,
            body: body.body,
        };
        if server.start.is_empty() && requests.address.path.is_blank() {
            return Err(SettingError::new("url", "Give the URL, as in https://api.example.com."));
        }
        if server.start.is_empty() && (server.has_secrets() || requests.holds_secret()) {
            let message = "Give the server here. A secret is not sent to a host that the path or a record chooses.";
            return Err(SettingError::new("url", message));
        }
        Ok(requests)
    }

    /// Call it under `conf.`.
    pub fn translate(from: &mut Translation, default_method: &str) {
        let url = from.get_text("resourceUrl", "");
        from.set("path", address::divide(url.trim()).1);
        if from.same_choice("method", "httpMethod", default_method) == "EXPRESSION" {
            from.text("method_expression", "methodExpression", "");
        }
        let is_plain = |(name, value): &(String, String)| !is_secret_header(name, value);
        // Where a message ends is for the stage to say.
        let is_ours =
            |name: &str| ["content-length", "transfer-encoding", "connection"].contains(&&*name.to_lowercase());
        from.set(
            "headers",
            rows(pairs(from, "headers").into_iter().filter(is_plain).filter(|(name, _)| !is_ours(name))),
        );
        from.set("loose_values", true);
    }
}

impl BodyForm {
    pub fn translate(from: &mut Translation) {
        from.text("body", "requestBody", "");
        from.text("content_type", "defaultRequestContentType", "application/json");
        template::translate_zone(from, &["requestBody"]);
    }
}

pub fn content_type(text: &str) -> Result<Option<HeaderValue>, SettingError> {
    let value = Some(text.trim()).filter(|text| !text.is_empty()).map(header_value).transpose();
    value.map_err(|error| SettingError::new("content_type", error.message))
}

impl Requests {
    pub fn make(&self, scene: Scene) -> Result<Request, RecordError> {
        let failed =
            |what: &str, cause: String| RecordError::new("HTTP_06", format!("{what} cannot be made. {cause}."));
        let context = scene.record.map_or_else(expression::Context::start, expression::Context::record);
        let text = |what: &str, expression: &Option<Expression>| match expression {
            Some(expression) => expression.text_in(context).map_err(|error| failed(what, error.to_string())),
            None => Ok("".into()),
        };
        let mut request = Request::get(self.address.url(scene).map_err(|cause| failed("The URL", cause))?);
        request.method = match self.method {
            MethodChoice::Get => Method::GET,
            MethodChoice::Post => Method::POST,
            MethodChoice::Put => Method::PUT,
            MethodChoice::Patch => Method::PATCH,
            MethodChoice::Delete => Method::DELETE,
            MethodChoice::Head => Method::HEAD,
            MethodChoice::Expression => {
                let name = text("The method", &self.method_expression)?;
                let known = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE, Method::HEAD];
                let method = known.into_iter().find(|method| method.as_str().eq_ignore_ascii_case(&name));
                method.ok_or_else(|| {
                    failed("The method", format!("`{name}` is not GET, POST, PUT, PATCH, DELETE or HEAD"))
                })?
            }
        };
        for (name, value) in &self.headers {
            let value = header_value(&text("A header", value)?);
            request.headers.append(
                name,
                value.map_err(|error| RecordError::new("HTTP_53", format!("{name}: {}", error.message)))?,
            );
        }
        if !self.body.is_blank() && ![Method::GET, Method::HEAD].contains(&request.method) {
            if let Some(content_type) = &self.content_type {
                request.headers.entry(CONTENT_TYPE).or_insert_with(|| content_type.clone());
            }
            let is_json =
                request.headers.get(CONTENT_TYPE).is_some_and(|it| it.to_str().is_ok_and(|it| it.contains("json")));
            let body = if is_json && !self.address.is_loose { self.body.json(scene) } else { self.body.text(scene) };
            request.body = Some(body.map_err(|cause| failed("The body", cause))?.into());
        }
        Ok(request)
    }

    pub fn uses_start_at(&self) -> bool {
        self.address.path.uses_number() || self.body.uses_number()
    }

    /// The first setting that needs a record.
    pub fn reads_record(&self) -> Option<&'static str> {
        self.expressions().find(|(_, expression)| expression.depends_on_record()).map(|(field, _)| field)
    }

    fn holds_secret(&self) -> bool {
        let is_secret = |(name, value): &(HeaderName, Option<Expression>)| {
            is_secret_name(name.as_str()) && value.as_ref().is_some_and(|value| !value.depends_on_record())
        };
        self.headers.iter().any(is_secret) || self.expressions().any(|(_, it)| template::mentions_secret(it))
    }

    fn expressions(&self) -> impl Iterator<Item = (&'static str, &Expression)> {
        let path = self.address.path.expressions().map(|it| ("path", it));
        let method = self.method_expression.iter().map(|it| ("method_expression", it));
        let headers = self.headers.iter().filter_map(|(_, value)| Some(("headers", value.as_ref()?)));
        path.chain(method).chain(headers).chain(self.body.expressions().map(|it| ("body", it)))
    }
}
