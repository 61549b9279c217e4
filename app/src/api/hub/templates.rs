//! The routes of job templates.

use gloo_net::http::Method;
use millrace_model::Parameters;
use millrace_protocol::*;

use super::{asking, post, remove};
use crate::api::Call;
use crate::api::http::Request;

pub fn list(query: &TemplateQuery) -> Call<Page<Template>> {
    asking(&["templates"], query).call()
}

pub fn get(id: &str) -> Call<Template> {
    super::get(&["templates", id]).call()
}

pub fn version(id: &str) -> Call<VersionDetail> {
    super::get(&["templates", id, "version"]).call()
}

/// Edits the template with this id or, without one, creates one.
pub fn save(id: Option<&str>, template: &NewTemplate) -> Call<Template> {
    id.map_or_else(|| post(&["templates"]), |id| Request::hub(Method::PUT, &["templates", id])).json(template).call()
}

pub fn set_archived(id: &str, is_archived: bool) -> Call<Template> {
    post(&["templates", id, if is_archived { "archive" } else { "restore" }]).call()
}

pub fn delete(id: &str) -> Call<()> {
    remove(&["templates", id])
}

/// Reads CSV or JSON.
pub fn rows(id: &str, text: &str) -> Call<Vec<Parameters>> {
    post(&["templates", id, "rows"]).body("text/plain", text.into()).call()
}

pub fn create_instances(id: &str, new: &NewInstances) -> Call<Vec<Job>> {
    post(&["templates", id, "instances"]).json(new).call()
}

pub fn instances(id: &str, query: &ListQuery) -> Call<Page<TemplateInstance>> {
    asking(&["templates", id, "instances"], query).call()
}

pub fn runs(id: &str, job: &str) -> Call<Vec<Run>> {
    super::get(&["templates", id, "instances", job, "runs"]).call()
}

pub fn detach(job: &str) -> Call<Job> {
    post(&["jobs", job, "detach"]).call()
}
