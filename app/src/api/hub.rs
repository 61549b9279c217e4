//! The hub's routes.

use gloo_net::http::Method;
use millrace_model::Catalog;
use millrace_protocol::*;

use super::Call;
use super::http::Request;

/// The definitions of the stages that are built into the hub.
pub fn system_catalog() -> Call<Catalog> {
    get(&["system-engine", "catalog"]).call()
}

pub mod session {
    use super::*;

    pub fn setup_status() -> Call<SetupStatus> {
        get(&["setup"]).call()
    }

    pub fn set_up(setup: &Setup) -> Call<User> {
        post(&["setup"]).json(setup).call()
    }

    pub fn sign_in(credentials: &SignIn) -> Call<User> {
        post(&["session"]).json(credentials).call()
    }

    pub fn user() -> Call<User> {
        get(&["session"]).call()
    }

    pub fn sign_out() -> Call<()> {
        remove(&["session"])
    }
}

pub mod tokens {
    use super::*;

    pub fn list() -> Call<Vec<Token>> {
        get(&["tokens"]).call()
    }

    pub fn create(token: &NewToken) -> Call<CreatedToken> {
        post(&["tokens"]).json(token).call()
    }

    pub fn delete(id: &str) -> Call<()> {
        remove(&["tokens", id])
    }
}

pub mod pipelines {
    use super::*;

    pub fn samples() -> Call<Vec<Sample>> {
        super::get(&["samples"]).call()
    }

    pub fn list(query: &ListQuery) -> Call<Page<PipelineSummary>> {
        page("pipelines", query).call()
    }

    pub fn create(pipeline: &NewPipeline) -> Call<PipelineDetail> {
        post(&["pipelines"]).json(pipeline).call()
    }

    pub fn import(file: &web_sys::Blob) -> Call<ImportReport> {
        post(&["pipelines", "import"]).body("application/octet-stream", file.into()).call()
    }

    pub fn get(id: &str) -> Call<PipelineDetail> {
        super::get(&["pipelines", id]).call()
    }

    pub fn delete(id: &str) -> Call<()> {
        remove(&["pipelines", id])
    }

    pub fn save_draft(id: &str, draft: &SaveDraft) -> Call<PipelineDetail> {
        Request::hub(Method::PUT, &["pipelines", id, "draft"]).json(draft).call()
    }

    pub fn set_authoring_engine(id: &str, engine: Option<String>) -> Call<()> {
        Request::hub(Method::PUT, &["pipelines", id, "authoring-engine"]).json(&AuthoringEngine { engine }).call()
    }

    pub fn versions(id: &str) -> Call<Vec<Version>> {
        super::get(&["pipelines", id, "versions"]).call()
    }

    pub fn publish(id: &str, publish: &Publish) -> Call<Version> {
        post(&["pipelines", id, "versions"]).json(publish).call()
    }

    pub fn version(id: &str, version: &str) -> Call<VersionDetail> {
        super::get(&["pipelines", id, "versions", version]).call()
    }
}

pub mod jobs {
    use super::*;

    pub fn list(query: &ListQuery) -> Call<Page<Job>> {
        page("jobs", query).call()
    }

    pub fn create(job: &NewJob) -> Call<Job> {
        post(&["jobs"]).json(job).call()
    }

    pub fn get(id: &str) -> Call<Job> {
        super::get(&["jobs", id]).call()
    }

    pub fn delete(id: &str) -> Call<()> {
        remove(&["jobs", id])
    }

    pub fn start(id: &str) -> Call<Job> {
        post(&["jobs", id, "start"]).call()
    }

    pub fn stop(id: &str) -> Call<Job> {
        post(&["jobs", id, "stop"]).call()
    }

    pub fn reset_origin(id: &str) -> Call<Job> {
        post(&["jobs", id, "reset-origin"]).call()
    }

    pub fn runs(id: &str) -> Call<Vec<Run>> {
        super::get(&["jobs", id, "runs"]).call()
    }

    pub fn metrics(id: &str) -> Call<JobMetrics> {
        super::get(&["jobs", id, "metrics"]).call()
    }
}

pub mod engines {
    use super::*;

    pub fn list() -> Call<Vec<Engine>> {
        get(&["engines"]).call()
    }

    pub fn delete(id: &str) -> Call<()> {
        remove(&["engines", id])
    }

    pub fn ticket(id: &str, grant: &ticket::Grant) -> Call<ticket::Ticket> {
        post(&["engines", id, "tickets"]).json(grant).call()
    }
}

fn get(path: &[&str]) -> Request {
    Request::hub(Method::GET, path)
}

fn post(path: &[&str]) -> Request {
    Request::hub(Method::POST, path)
}

fn remove(path: &[&str]) -> Call<()> {
    Request::hub(Method::DELETE, path).call()
}

fn page(collection: &str, query: &ListQuery) -> Request {
    get(&[collection]).query("search", query.search.as_ref()).query("offset", query.offset).query("limit", query.limit)
}
