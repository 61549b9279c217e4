//! Choosing a password at the link of an invitation or a reset, and changing one's own.

use leptos::prelude::*;
use leptos_router::hooks::{use_location, use_navigate};
use millrace_protocol::{ChangePassword, ChoosePassword, MIN_PASSWORD_CHARS};

use super::Doorway;
use crate::api::{self, Submission};
use crate::kit::*;

#[component]
pub fn PasswordPage() -> impl IntoView {
    let (password, submission) = (RwSignal::new(String::new()), Submission::default());
    let (fragment, navigate) = (use_location().hash, use_navigate());
    let enter = Callback::new(move |()| navigate("/", crate::replacing()));
    let submit = move || {
        let choice =
            ChoosePassword { code: fragment.read().trim_start_matches('#').to_owned(), password: password.get() };
        submission.run(api::session::choose_password(&choice), move |_| enter.run(()));
    };
    view! {
        <Doorway title="Choose a password" text="You sign in with it and your email address." on_submit=submit>
            {new_password_field("Password", password, submission)}
            <ErrorBanner message=submission.message() />
            <SubmitButton busy=submission.busy>"Save and sign in"</SubmitButton>
        </Doorway>
    }
    .into_any()
}

#[component]
pub fn ChangePasswordDialog(#[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let [current, password] = std::array::from_fn(|_| RwSignal::new(String::new()));
    let (submission, toasts) = (Submission::default(), Toasts::expect());
    let submit = move || {
        let change = ChangePassword { current: current.get(), password: password.get() };
        submission.run(api::session::change_password(&change), move |()| {
            toasts.success("Your password is changed.");
            on_close.run(());
        });
    };
    view! {
        <Dialog title="Change password" description="Your other sessions end." on_close on_submit=submit>
            <TextField
                label="Current password"
                value=current
                kind="password"
                autocomplete="current-password"
                required=true
                error=submission.field_error("current")
            />
            {new_password_field("New password", password, submission)}
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>"Change password"</SubmitButton></DialogActions>
        </Dialog>
    }
    .into_any()
}

pub fn new_password_field(label: &'static str, value: RwSignal<String>, submission: Submission) -> AnyView {
    let (hint, error) = (format!("At least {MIN_PASSWORD_CHARS} characters."), submission.field_error("password"));
    view! { <TextField label value kind="password" autocomplete="new-password" required=true hint error /> }.into_any()
}
