//! The routes that only an engine's Home has.

use gloo_net::http::Method;
use millrace_protocol::*;

use super::post;
use crate::api::Call;
use crate::api::http::Request;

pub fn get() -> Call<Home> {
    super::get(&["home"]).call()
}

pub fn list(query: &ListQuery) -> Call<Page<HomePipeline>> {
    super::asking(&["home", "pipelines"], query).call()
}

pub fn pipeline(id: &str) -> Call<HomePipeline> {
    super::get(&["home", "pipelines", id]).call()
}

/// With none, the engine forgets the hub's user.
pub fn set_hub_user(credentials: Option<&HubSignIn>) -> Call<Home> {
    let request = |method| Request::hub(method, &["home", "hub-user"]);
    credentials.map_or_else(|| request(Method::DELETE), |given| request(Method::PUT).json(given)).call()
}

pub fn published(query: &ListQuery) -> Call<Page<PipelineSummary>> {
    super::asking(&["home", "published"], query).call()
}

pub fn download(pipeline: &str) -> Call<HomePipeline> {
    post(&["home", "published", pipeline, "download"]).call()
}

/// Has the engine ask the hub for versions that it lacks.
pub fn refresh_history(id: &str) -> Call<Vec<Version>> {
    post(&["home", "pipelines", id, "history"]).call()
}
