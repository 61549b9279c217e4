//! The Amazon S3 connection.

use std::time::Duration;

use millrace_connect::{ClientTls, Waiter, http};
use millrace_model::Stage;
use millrace_stage::ends::{Address, Given, Place, PlaceKind};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Connected, ConnectionType, Context, Form, SettingError, StageType};
use url::Url;

use super::S3Origin;
use super::client::{Client, Service, is_region};
use super::credentials::CredentialsForm;

/// Amazon S3, or another store that speaks its protocol, and the login for it.
#[derive(Form)]
pub struct AmazonS3 {
    #[setting(flatten)]
    credentials: CredentialsForm,
    /// If this is blank, each bucket's is found out.
    #[setting(address, example = "eu-west-1")]
    region: String,
    /// For a private endpoint, or a store other than Amazon's, such as MinIO.
    #[setting(address, example = "https://minio.example.com:9000")]
    endpoint: String,
    /// Where a request names its bucket. Automatic is the host's name for Amazon, and the path for an endpoint.
    #[setting(default = "auto", advanced)]
    addressing: Addressing,
    #[setting(flatten)]
    tls: ClientTls,
    /// How long one request may take.
    #[setting(label = "Request timeout (seconds)", default = 120, min = 1, advanced)]
    timeout_seconds: u32,
    /// How often a request is sent again when the store is busy or does not answer, before the run fails.
    #[setting(default = 3, max = 100, advanced)]
    retries: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Addressing {
    #[choice(label = "Automatic")]
    Auto,
    #[choice(label = "In the path")]
    Path,
    #[choice(label = "In the host's name")]
    Host,
}

impl AmazonS3 {
    pub fn client(&self) -> Result<Client, SettingError> {
        let region = self.region.trim();
        if !region.is_empty() && !is_region(region) {
            return Err(SettingError::new("region", "A region is written as eu-west-1 is."));
        }
        let builder = http::client_builder(&self.tls)?.no_gzip();
        let http = builder.timeout(Duration::from_secs(self.timeout_seconds.into())).build();
        let service = Service {
            http: http.map_err(|error| SettingError::new("endpoint", http::cause(error)))?,
            endpoint: self.endpoint()?,
            region: if region.is_empty() { "us-east-1" } else { region }.to_owned(),
            addressing: self.addressing,
            retries: self.retries,
        };
        Ok(Client::new(service, self.credentials.login()?))
    }

    fn endpoint(&self) -> Result<Option<Url>, SettingError> {
        let parsed = match self.endpoint.trim() {
            "" => return Ok(None),
            text if text.contains("://") => Url::parse(text),
            host => Url::parse(&format!("https://{host}")),
        };
        let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && url.username().is_empty();
        let message = "Write it as https://HOST:PORT, with no login in it.";
        parsed.ok().filter(is_plain).map(Some).ok_or_else(|| SettingError::new("endpoint", message))
    }

    /// Call it under the prefixes of the stage's bean and of its `s3Config`.
    pub fn translate(from: &mut Translation) {
        Connected::<Self>::translate(from, "connectionSelection", |from| {
            let name = |from: &Translation, name: &str| {
                let names = [format!("connection.{name}"), name.to_owned()];
                from.get_text([names[0].as_str(), names[1].as_str()], "")
            };
            CredentialsForm::translate(from);
            let region = if from.get_flag("connection.useRegion", true) { name(from, "region") } else { String::new() };
            let is_custom = region == "OTHER" || from.get_flag("connection.isCustomEndpoint", false);
            if is_custom {
                from.set("endpoint", name(from, "endpoint"));
            }
            let region = match if is_custom { name(from, "signingRegion") } else { region }.as_str() {
                "OTHER" => name(from, "specifiedCustomRegion"),
                "US_GOV_CLOUD" | "GovCloud" => "us-gov-west-1".to_owned(),
                parameter if parameter.contains("${") => parameter.to_owned(),
                constant => constant.to_lowercase().replace('_', "-"),
            };
            from.set("region", region);
            if from.get_flag("usePathAddressModel", false) {
                from.set("addressing", "path");
            }
            from.number("retries", ["connection.proxyConfig.retryCount", "proxyConfig.retryCount"], 3);
            let proxy = ["connection.proxyConfig.useProxy", "proxyConfig.useProxy", "advancedConfig.useProxy"];
            if from.get_flag(proxy, false) {
                from.unsupported("A proxy of a stage's own for Amazon S3", proxy);
            }
        });
        if from.get_text("delimiter", "/") != "/" {
            from.unsupported("An S3 delimiter other than a slash", "delimiter");
        }
    }

    /// The bucket and the folder of the stage that has these settings.
    pub(crate) fn folder(given: &Given) -> Place {
        let server = Address::of(&given.text("endpoint"), (80, 443)).server;
        let is_amazon = given.text("endpoint").is_empty() || server.contains(".amazonaws.com:");
        let store = Place::new(PlaceKind::Bucket, "S3", (!is_amazon).then_some(server));
        store.within(given.text("bucket").trim_start_matches("s3://")).within(&given.text("folder"))
    }
}

impl ConnectionType for AmazonS3 {
    const TYPE: &'static str = "s3";
    const LABEL: &'static str = "Amazon S3";
    const CONTENTS: &'static str = "Buckets";

    fn test(&self, context: &Context) -> Result<String, SettingError> {
        let client = self.client()?;
        match Waiter::until_stop(context).wait(client.buckets())? {
            Ok(buckets) => {
                Ok(format!("S3, with {} bucket{}", buckets.len(), if buckets.len() == 1 { "" } else { "s" }))
            }
            // A wrong key gets another answer.
            Err(failure) if failure.code() == "AccessDenied" => Ok("S3; this login may not list buckets".to_owned()),
            Err(failure) => Err(failure.blaming("endpoint")),
        }
    }

    fn contents(&self, limit: usize, context: &Context) -> Result<Vec<Vec<String>>, SettingError> {
        let buckets = Waiter::until_stop(context).wait(self.client()?.buckets())?;
        Ok(buckets.map_err(|failure| failure.blaming("endpoint"))?.into_iter().take(limit).map(|it| vec![it]).collect())
    }

    fn reader(item: &[String]) -> Stage {
        // What a bucket holds is not known, so this shows the lines of its first objects.
        let bucket = crate::literal(&item.join("/"));
        let settings = [("bucket", bucket.as_str()), ("order", "lexicographical"), ("format", "text")];
        let settings = settings.into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect();
        Stage { settings, ..Stage::new("bucket", S3Origin::ABOUT.stage_type) }
    }
}
