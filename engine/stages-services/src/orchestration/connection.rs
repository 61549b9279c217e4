//! The connection to a Millrace hub.

use std::time::Duration;

use millrace_connect::{Backoff, ClientTls, Waiter};
use millrace_model::Stage;
use millrace_model::expression::contains_expression;
use millrace_protocol::{Job, User};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Connected, ConnectionType, Context, Form, Secret, SettingError, StageType, json};
use url::Url;

use super::StartJobsOrigin;
use super::hub::Hub;
use crate::text;
use crate::web::{self, Site};

/// A Millrace hub, and an API token for it.
#[derive(Form)]
pub struct HubLogin {
    /// Its address, as the engine reaches it.
    #[setting(label = "Hub URL", required, address, example = "https://hub.example.com")]
    url: String,
    /// Jobs are started with the rights of the user whose token this is. `${credential:get('', '', 'NAME')}` takes one
    /// that the engine's operator has listed.
    #[setting(label = "API token", required, example = "TOKEN")]
    token: Secret,
    #[setting(flatten)]
    tls: ClientTls,
    /// How long to wait for each answer.
    #[setting(label = "Timeout (seconds)", default = 60, min = 1, advanced)]
    timeout_seconds: u32,
}

impl HubLogin {
    pub fn address(&self) -> Result<Url, SettingError> {
        web::base_url(&self.url, "https://HOST:PORT")
    }

    pub fn hub(&self, retries: u32, waiter: Waiter) -> Result<Hub, SettingError> {
        let site = Site::new(self.address()?, &self.tls, Duration::from_secs(self.timeout_seconds.into()))?;
        let authorization = web::authorization("Bearer", self.token.expose())?;
        Ok(Hub { site, authorization, waiter, backoff: Backoff::new(Duration::from_secs(1), retries) })
    }

    /// Control Hub's address and login are of no use, so validation asks for ours. A parameter is kept.
    pub fn translate(from: &mut Translation) {
        from.under(&["conf.controlHubConfig.connection.", "conf.controlHubConfig.", "conf."], |from| {
            Connected::<Self>::translate(from, "connectionSelection", |from| {
                if contains_expression(&from.get_text("baseUrl", "")) {
                    from.text("url", "baseUrl", "");
                }
                if from.get_flag(["useProxy", "client.useProxy"], false) {
                    from.unsupported("A proxy for Start Jobs", ["proxy.uri", "client.proxy.uri"]);
                }
            });
        });
    }
}

impl ConnectionType for HubLogin {
    const TYPE: &'static str = "hub";
    const LABEL: &'static str = "Millrace hub";
    const CONTENTS: &'static str = "Jobs";

    fn test(&self, context: &Context) -> Result<String, SettingError> {
        let user: User = self.hub(0, Waiter::until_stop(context))?.user()?;
        Ok(format!("A Millrace hub, as {} of {}", user.name, user.organization))
    }

    fn contents(&self, limit: usize, context: &Context) -> Result<Vec<Vec<String>>, SettingError> {
        let hub = self.hub(0, Waiter::until_stop(context))?;
        let jobs: Vec<Job> = hub.list("jobs", &[("sort", "name")], limit).map_err(|fault| fault.blaming("token"))?;
        Ok(jobs.into_iter().take(limit).map(|job| vec![job.name]).collect())
    }

    fn reader(item: &[String]) -> Stage {
        let jobs = json!([{"find_by": "name", "job": text::literal(&item.concat())}]);
        let settings = [("jobs".to_owned(), jobs)].into_iter().collect();
        Stage { settings, ..Stage::new("job", StartJobsOrigin::ABOUT.stage_type) }
    }
}
