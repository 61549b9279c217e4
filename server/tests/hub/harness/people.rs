//! Further users and organizations.

use millrace_protocol::{CreatedOrganization, Invitation, Sharing, User};
use serde_json::{Value, json};

use super::{Client, PASSWORD, World};

/// A user, with a browser that is signed in.
pub struct Person {
    pub id: String,
    browser: Client,
}

impl std::ops::Deref for Person {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.browser
    }
}

impl World {
    /// A user of the first organization, as `name@example.test`.
    pub async fn person(&self, name: &str, roles: &[&str]) -> Person {
        self.accept(&self.admin.invite(name, roles).await).await
    }

    /// The administrator of a second organization.
    pub async fn outsider(&self) -> Person {
        let administrator = json!({"name": "Outsider", "email": "outsider@example.test"});
        let new = json!({"name": "Other", "administrator": administrator});
        self.accept(&self.admin.post("/organizations", new).await.ok::<CreatedOrganization>().administrator).await
    }

    pub async fn accept(&self, invitation: &Invitation) -> Person {
        let reply = self.stranger().post("/password", choice(invitation, PASSWORD)).await;
        let browser = self.stranger().with_header("cookie", reply.cookie());
        Person { id: reply.ok::<User>().id, browser }
    }
}

impl Client {
    pub async fn invite(&self, name: &str, roles: &[&str]) -> Invitation {
        let email = format!("{}@example.test", name.to_lowercase());
        self.post("/users", json!({"name": name, "email": email, "roles": roles})).await.ok()
    }

    /// Each share is a user's or a group's id, and words such as `read` or `write execute`. It replaces any others.
    pub async fn share(&self, thing: &str, shares: &[(&String, &str)]) -> Sharing {
        let share = |(with, words): &(&String, &str)| json!({"with": with, "allowed": {"write": words.contains("write"), "execute": words.contains("execute")}});
        self.put(&format!("/sharing/{thing}"), json!({"shares": shares.iter().map(share).collect::<Vec<_>>()}))
            .await
            .ok()
    }
}

/// The request with which the link's page sets a password.
pub fn choice(invitation: &Invitation, password: &str) -> Value {
    json!({"code": invitation.link.split_once("/password#").unwrap().1, "password": password})
}
