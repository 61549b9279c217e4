//! Why a test failed, with each difference as it was expected and as it came.

use leptos::prelude::*;
use millrace_protocol::{TestDifference, TestProblem};

use crate::designer::prose::prose;

pub fn problems(problems: Vec<TestProblem>) -> AnyView {
    let difference = |difference: TestDifference| {
        view! {
            <div class="change">
                <dt>{difference.heading()}</dt>
                <dd>
                    {difference.expected.map(|text| view! { <del>{text}</del> })}
                    {difference.actual.map(|text| view! { <ins>{text}</ins> })}
                </dd>
            </div>
        }
        .into_any()
    };
    let problem = |TestProblem { summary, differences, unlisted }| {
        view! {
            <div class="test-problem">
                <p>{prose(&summary)}</p>
                <dl>{differences.into_iter().map(difference).collect_view()}</dl>
                {(unlisted > 0).then(|| view! { <p class="muted">{format!("Differences not shown: {unlisted}")}</p> })}
            </div>
        }
        .into_any()
    };
    problems.into_iter().map(problem).collect_view().into_any()
}
