//! Creating the first administrator, with the one-time code that the hub printed.

use leptos::prelude::*;
use leptos_router::hooks::{use_location, use_navigate};
use millrace_protocol::Setup;

use super::Doorway;
use super::password::new_password_field;
use crate::api::{self, Remote, Submission};
use crate::kit::{ErrorBanner, SubmitButton, TextField};
use crate::local::hub_or_engine;

#[component]
pub fn SetupPage() -> impl IntoView {
    let [code, name, email, password] = std::array::from_fn(|_| RwSignal::new(String::new()));
    let fragment = use_location().hash;
    let linked_code = move || fragment.read().trim_start_matches('#').to_owned();
    Effect::new(move || code.set(linked_code()));

    let navigate = use_navigate();
    let enter = Callback::new(move |()| navigate(hub_or_engine("/pipelines", "/"), crate::replacing()));
    let status = Remote::new(api::session::setup_status);
    Effect::new(move || {
        if status.with(|status| status.needed) == Some(false) {
            enter.run(());
        }
    });

    let submission = Submission::default();
    let submit = move || {
        let code = code.read().trim().to_owned();
        let setup = Setup { code, name: name.get(), email: email.get(), password: password.get() };
        submission.run(api::session::set_up(&setup), move |_| enter.run(()));
    };
    let code_error = submission.field_error("code");
    let ask_for_code =
        Memo::new(move |asked| asked == Some(&true) || linked_code().is_empty() || code_error.message.read().is_some());
    let text = hub_or_engine("Create the administrator of this hub.", "Create the administrator of this engine.");
    let hint = hub_or_engine(
        "It follows the # in the link that the hub printed when it started.",
        "It is in the file setup.code, in the engine's data folder.",
    );
    view! {
        <Doorway title="Welcome to Millrace" text on_submit=submit>
            <Show when=move || ask_for_code.get()>
                <TextField
                    label="Set-up code"
                    value=code
                    required=true
                    hint
                    error=code_error
                />
            </Show>
            <TextField label="Name" value=name autocomplete="name" required=true error=submission.field_error("name") />
            <TextField
                label="Email"
                value=email
                kind="email"
                autocomplete="username"
                required=true
                error=submission.field_error("email")
            />
            {new_password_field("Password", password, submission)}
            <ErrorBanner message=submission.message() />
            <SubmitButton busy=submission.busy>"Create account"</SubmitButton>
        </Doorway>
    }
    .into_any()
}
