//! Users, groups, sessions, sharing, the audit trail and organizations.

use gloo_net::http::Method;
use millrace_protocol::*;
use web_sys::Blob;

use super::{asking, get, page, post, remove};
use crate::api::Call;
use crate::api::http::Request;

pub fn users(query: &ListQuery) -> Call<Page<Member>> {
    page("users", query).call()
}

pub fn invite(new: &NewMember) -> Call<Invitation> {
    post(&["users"]).json(new).call()
}

pub fn edit_user(id: &str, new: &NewMember) -> Call<Member> {
    put(&["users", id]).json(new).call()
}

pub fn set_active(id: &str, is_active: bool) -> Call<Member> {
    post(&["users", id, if is_active { "activate" } else { "deactivate" }]).call()
}

pub fn reset_password(id: &str) -> Call<Invitation> {
    post(&["users", id, "reset-password"]).call()
}

pub fn groups() -> Call<Vec<Group>> {
    get(&["groups"]).call()
}

/// Without an id, it creates one.
pub fn save_group(id: Option<&str>, new: &NewGroup) -> Call<Group> {
    id.map_or_else(|| post(&["groups"]), |id| put(&["groups", id])).json(new).call()
}

pub fn delete_group(id: &str) -> Call<()> {
    remove(&["groups", id])
}

pub fn directory(query: &ListQuery) -> Call<Page<Party>> {
    page("directory", query).call()
}

pub fn sessions() -> Call<Vec<OpenSession>> {
    get(&["sessions"]).call()
}

pub fn end_session(id: &str) -> Call<()> {
    remove(&["sessions", id])
}

pub fn sharing(id: &str) -> Call<Sharing> {
    get(&["sharing", id]).call()
}

pub fn share(id: &str, new: &NewSharing) -> Call<Sharing> {
    put(&["sharing", id]).json(new).call()
}

pub fn audit(query: &AuditQuery) -> Call<Page<AuditEntry>> {
    asking(&["audit"], query).call()
}

pub fn download_audit(query: &AuditQuery) -> Call<(String, Blob)> {
    asking(&["audit", "download"], query).file()
}

pub fn own_organization() -> Call<Organization> {
    get(&["organization"]).call()
}

pub fn organizations() -> Call<Vec<Organization>> {
    get(&["organizations"]).call()
}

pub fn create_organization(new: &NewOrganization) -> Call<CreatedOrganization> {
    post(&["organizations"]).json(new).call()
}

pub fn edit_organization(id: &str, edit: &EditOrganization) -> Call<Organization> {
    put(&["organizations", id]).json(edit).call()
}

pub fn invite_administrator(id: &str, new: &NewAdministrator) -> Call<Invitation> {
    post(&["organizations", id, "administrators"]).json(new).call()
}

fn put(path: &[&str]) -> Request {
    Request::hub(Method::PUT, path)
}
