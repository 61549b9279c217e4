//! The signed-in user, whose roles decide what pages offer. The hub refuses the rest anyway.
//!
//! A single control says `data-needs="ROLE"`, and `style/people.css` hides it. More than that goes in [`only_for`].

use leptos::prelude::*;
use millrace_protocol::{Role, Subject, User};
use serde_json::json;

use crate::api::{self, Live, Remote};

#[derive(Clone, Copy)]
pub struct Me(pub Memo<User>);

impl Me {
    pub fn provide(first: User, live: Live) -> Self {
        let latest = Remote::new(move || {
            [Subject::User, Subject::Group, Subject::Organization].into_iter().for_each(|subject| live.track(subject));
            api::session::user()
        });
        let me = Self(Memo::new(move |_| latest.value.get().unwrap_or_else(|| first.clone())));
        Effect::new(move |_| {
            document().body()?.set_attribute("data-roles", &json!(me.0.read().roles).to_string()).ok()
        });
        provide_context(me);
        me
    }

    pub fn expect() -> Self {
        expect_context()
    }

    pub fn has(self, role: Role) -> bool {
        self.0.read().roles.contains(&role)
    }
}

/// Shows `content` while the user has the role. It is built once, so what changes in it must be a closure.
pub fn only_for<V: IntoView>(role: Role, content: impl Fn() -> V + Send + Sync + 'static) -> AnyView {
    gate(role, Box::new(move || content().into_any()))
}

/// Not generic, so that the WASM holds it once.
fn gate(role: Role, content: Box<dyn Fn() -> AnyView + Send + Sync>) -> AnyView {
    let me = Me::expect();
    let has_role = Memo::new(move |_| me.has(role));
    (move || has_role.get().then(|| untrack(&content))).into_any()
}
