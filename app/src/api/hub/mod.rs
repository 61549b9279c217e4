//! The hub's routes.

pub mod jobs;
pub mod pipelines;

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

pub mod organization {
    use super::*;

    pub fn settings() -> Call<OrganizationSettings> {
        get(&["organization", "settings"]).call()
    }

    pub fn set_settings(settings: &OrganizationSettings) -> Call<OrganizationSettings> {
        Request::hub(Method::PUT, &["organization", "settings"]).json(settings).call()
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
