//! Single sign-on, by OpenID Connect.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The page to which a provider sends the browser back.
pub const SSO_RETURN_PATH: &str = "/sign-in/return";

/// An organization's identity provider.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SsoSettings {
    /// Exactly as the provider's discovery document has it.
    pub issuer: String,
    pub client_id: String,
    /// The email domains whose users sign in there. No other organization has any of them.
    pub domains: Vec<String>,
    /// Asked for beside `openid`.
    pub scopes: Vec<String>,
    /// The claim that lists a user's groups.
    pub groups_claim: String,
    pub groups: Vec<GroupMapping>,
    /// Whether someone who has not been invited gets an account at their first sign-in.
    pub creates_users: bool,
    /// Whether only administrators can still sign in with a password.
    pub is_required: bool,
}

impl Default for SsoSettings {
    fn default() -> Self {
        Self {
            issuer: String::new(),
            client_id: String::new(),
            domains: Vec::new(),
            scopes: vec!["email".to_owned(), "profile".to_owned()],
            groups_claim: "groups".to_owned(),
            groups: Vec::new(),
            creates_users: true,
            is_required: false,
        }
    }
}

/// At each sign-in, a user joins the group if the provider lists one of its `claimed` values, and else leaves it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupMapping {
    pub claimed: String,
    /// A group's id.
    pub group: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSso {
    pub settings: SsoSettings,
    /// Left out, the stored one is kept, as long as the issuer stays the same. Blank is for a public client.
    #[serde(default)]
    pub client_secret: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sso {
    /// None while it is off.
    pub settings: Option<SsoSettings>,
    pub has_client_secret: bool,
    /// To register with the provider.
    pub redirect_uri: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BeginSso {
    /// Its domain tells the provider.
    pub email: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SsoRedirect {
    pub url: String,
}

/// What the provider put in the address of [`SSO_RETURN_PATH`].
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FinishSso {
    pub code: String,
    pub state: String,
}
