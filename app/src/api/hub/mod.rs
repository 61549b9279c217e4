//! The hub's routes.

pub mod alerts;
pub mod connections;
pub mod history;
pub mod home;
pub mod jobs;
pub mod logs;
pub mod people;
pub mod pipelines;
pub mod provisioning;
pub mod reports;
pub mod schedules;
pub mod sequences;
pub mod slas;
pub mod subscriptions;
pub mod templates;
pub mod topologies;

use gloo_net::http::Method;
use millrace_model::Catalog;
use millrace_protocol::*;

use super::Call;
use super::http::Request;

/// The definitions of the stages that are built into the hub.
pub fn system_catalog() -> Call<Catalog> {
    get(&["system-engine", "catalog"]).call()
}

pub fn dashboard() -> Call<Dashboard> {
    get(&["dashboard"]).call()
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

    pub fn begin_sso(request: &BeginSso) -> Call<SsoRedirect> {
        post(&["sso", "begin"]).json(request).call()
    }

    pub fn finish_sso(request: &FinishSso) -> Call<User> {
        post(&["sso", "finish"]).json(request).call()
    }

    pub fn choose_password(choice: &ChoosePassword) -> Call<User> {
        post(&["password"]).json(choice).call()
    }

    pub fn change_password(change: &ChangePassword) -> Call<()> {
        Request::hub(Method::PUT, &["session", "password"]).json(change).call()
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

pub mod organization {
    use super::*;

    pub fn settings() -> Call<OrganizationSettings> {
        get(&["organization", "settings"]).call()
    }

    pub fn sso() -> Call<Sso> {
        get(&["organization", "sso"]).call()
    }

    /// With none, it is turned off.
    pub fn set_sso(new: Option<&NewSso>) -> Call<Sso> {
        let request = |method| Request::hub(method, &["organization", "sso"]);
        new.map_or_else(|| request(Method::DELETE), |new| request(Method::PUT).json(new)).call()
    }

    pub fn set_settings(settings: &OrganizationSettings) -> Call<OrganizationSettings> {
        Request::hub(Method::PUT, &["organization", "settings"]).json(settings).call()
    }
}

pub mod engines {
    use super::*;

    pub fn list() -> Call<Vec<Engine>> {
        super::get(&["engines"]).call()
    }

    pub fn search(query: &EngineQuery) -> Call<Page<Engine>> {
        asking(&["engines", "search"], query).call()
    }

    pub fn get(id: &str) -> Call<Engine> {
        super::get(&["engines", id]).call()
    }

    pub fn configure(id: &str, settings: &EngineSettings) -> Call<Engine> {
        Request::hub(Method::PUT, &["engines", id, "settings"]).json(settings).call()
    }

    /// Gives the jobs that are leaving it.
    pub fn balance(id: &str) -> Call<Vec<Named>> {
        post(&["engines", id, "balance"]).call()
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

/// A read whose parameters are the members of `query` that are set.
fn asking(path: &[&str], query: &impl serde::Serialize) -> Request {
    get(path).queries(&serde_json::to_value(query).unwrap_or_default())
}
