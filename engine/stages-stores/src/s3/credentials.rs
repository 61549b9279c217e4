//! Whose keys sign a request.

use std::sync::Arc;
use std::time::{Duration, Instant};

use millrace_connect::{ClientTls, http};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form, Secret, SettingError};
use object_store::aws::{AmazonS3Builder, AwsCredential, AwsCredentialProvider};
use object_store::client::{HttpClient, HttpConnector};
use object_store::{ClientOptions, RetryConfig, StaticCredentialProvider};
use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use serde::Deserialize;
use tokio::sync::Mutex;
use url::form_urlencoded;

use super::client::{Failure, Request, Service};

/// A role's keys last an hour.
const RENEW_AFTER: Duration = Duration::from_mins(45);

#[derive(Form)]
pub struct CredentialsForm {
    /// The host's are those in the engine's `AWS_` variables, or those of its instance, task or pod.
    #[setting(default = "keys")]
    credentials: Mode,
    /// The key's name.
    #[setting(label = "Access key ID", required, example = "AKIAEXAMPLE", when(credentials = "keys"))]
    access_key_id: Secret,
    /// The key itself.
    #[setting(required, example = "secret", when(credentials = "keys"))]
    secret_access_key: Secret,
    /// Only for temporary keys.
    #[setting(advanced, when(credentials = "keys"))]
    session_token: Secret,
    /// A role to assume with those credentials.
    #[setting(
        label = "Role ARN",
        advanced,
        example = "arn:aws:iam::123456789012:role/loader",
        when(credentials = ["keys", "host"])
    )]
    role_arn: String,
    /// If the role's trust policy asks for one.
    #[setting(label = "External ID", advanced, when(credentials = ["keys", "host"]))]
    external_id: Secret,
    /// What the role's audit trail calls the engine.
    #[setting(default = "millrace", advanced, when(credentials = ["keys", "host"]))]
    role_session_name: String,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Mode {
    #[choice(label = "Access keys")]
    Keys,
    #[choice(label = "The engine host's own")]
    Host,
    #[choice(label = "None, for a public bucket")]
    Anonymous,
}

pub struct Login {
    own: Option<AwsCredentialProvider>,
    /// The form that asks for a role's keys.
    role: Option<String>,
    assumed: Mutex<Option<(Arc<AwsCredential>, Instant)>>,
}

impl CredentialsForm {
    pub fn login(&self) -> Result<Login, SettingError> {
        let own: Option<AwsCredentialProvider> = match self.credentials {
            Mode::Keys => Some(Arc::new(StaticCredentialProvider::new(AwsCredential {
                key_id: self.access_key_id.expose().trim().to_owned(),
                secret_key: self.secret_access_key.expose().trim().to_owned(),
                token: Some(self.session_token.expose().trim().to_owned()).filter(|token| !token.is_empty()),
            }))),
            Mode::Host => Some(of_host()?),
            Mode::Anonymous => None,
        };
        let asked = [
            ("Action", "AssumeRole"),
            ("Version", "2011-06-15"),
            ("RoleArn", self.role_arn.trim()),
            ("RoleSessionName", &self.role_session_name),
            ("ExternalId", self.external_id.expose()),
        ];
        let given = asked.into_iter().filter(|(_, value)| !value.is_empty());
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
        Ok(Login { own, role: (!self.role_arn.trim().is_empty()).then_some(form), assumed: Mutex::default() })
    }

    /// An export that has no mode may have lost its keys, so it is not taken to ask for the host's.
    pub fn translate(from: &mut Translation) {
        let beans = [
            "s3ConfigBean.s3Config.connection.awsConfig.",
            "s3ConfigBean.s3Config.awsConfig.",
            "s3TargetConfigBean.s3Config.connection.awsConfig.",
            "s3TargetConfigBean.s3Config.awsConfig.",
        ];
        let modes =
            [("WITH_CREDENTIALS", "keys"), ("WITH_IAM_ROLES", "host"), ("WITH_ANONYMOUS_CREDENTIALS", "anonymous")];
        from.under(&beans, |from| {
            if from.choice("credentials", "credentialMode", "WITH_CREDENTIALS", &modes) == "WITH_CREDENTIALS" {
                from.text("access_key_id", ["awsAccessKeyId", "accessKeyId"], "");
                from.text("secret_access_key", ["awsSecretAccessKey", "secretAccessKey"], "");
            }
            if from.get_flag("isAssumeRole", false) {
                from.text("role_arn", "roleARN", "");
                from.text("external_id", "externalID", "");
                from.text("role_session_name", "roleSessionName", "millrace");
                if !from.has("roleARN") {
                    // An export leaves it out, which would pass for a login without a role.
                    from.unsupported("Assuming an AWS role that the export does not name", "isAssumeRole");
                }
                if from.get_flag("setSessionTags", false) {
                    from.harmless("Session tags for an AWS role", "setSessionTags");
                }
            }
        });
    }
}

impl Login {
    /// `None` if requests go unsigned.
    pub async fn keys(&self, service: &Service) -> Result<Option<Arc<AwsCredential>>, Failure> {
        let Some(provider) = &self.own else { return Ok(None) };
        let lacking = |error| Failure::Login("credentials", format!("The engine's host gives no AWS keys: {error}"));
        let own = provider.get_credential().await.map_err(lacking)?;
        let Some(form) = &self.role else { return Ok(Some(own)) };
        let mut assumed = self.assumed.lock().await;
        if assumed.as_ref().is_none_or(|(_, since)| since.elapsed() > RENEW_AFTER) {
            let refused = |failure| Failure::Login("role_arn", format!("The role cannot be assumed: {failure}"));
            *assumed = Some((Arc::new(assume(form, &own, service).await.map_err(refused)?), Instant::now()));
        }
        Ok(assumed.as_ref().map(|(keys, _)| keys.clone()))
    }
}

async fn assume(form: &str, own: &AwsCredential, service: &Service) -> Result<AwsCredential, Failure> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Answer {
        assume_role_result: Assumed,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Assumed {
        credentials: Keys,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Keys {
        access_key_id: String,
        secret_access_key: String,
        session_token: String,
    }
    let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"))]);
    let request = Request::new(Method::POST, "", "").headers(&headers).body(form.to_owned());
    let reply = service.exchange(&request, service.token_url(), ("sts", &service.region), Some(own)).await?;
    let keys = reply.xml::<Answer>()?.assume_role_result.credentials;
    Ok(AwsCredential {
        key_id: keys.access_key_id,
        secret_key: keys.secret_access_key,
        token: Some(keys.session_token),
    })
}

/// The only way to the host's credentials. They are not asked for until a request is signed.
fn of_host() -> Result<AwsCredentialProvider, SettingError> {
    #[derive(Debug)]
    struct Connector(reqwest::Client);
    impl HttpConnector for Connector {
        fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
            Ok(HttpClient::new(self.0.clone()))
        }
    }
    let unusable = |cause: String| SettingError::new("credentials", format!("The host's cannot be used: {cause}."));
    // A stage's own CA certificate has no say in whom the host trusts.
    let client = http::client_builder(&ClientTls::default())?.timeout(Duration::from_secs(5)).build();
    let builder = AmazonS3Builder::from_env()
        .with_bucket_name("unused")
        .with_retry(RetryConfig { max_retries: 2, ..RetryConfig::default() })
        .with_http_connector(Connector(client.map_err(|error| unusable(http::cause(error)))?));
    Ok(builder.build().map_err(|error| unusable(error.to_string()))?.credentials().clone())
}
