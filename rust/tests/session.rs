//! One session goes through several revisions of a tree.

use std::cell::RefCell;
use std::rc::Rc;

use go_mutants::config::Settings;
use go_mutants::event::{Event, Events};
use go_mutants::session::Session;
use go_mutants::verdict::Outcome;

use crate::support::{GO_MOD, Project, SUM, SUM_TEST, finish, shared_cache};

#[tokio::test]
async fn a_session_judges_its_own_revision_until_it_is_refreshed() {
    let project = Project::new(&[GO_MOD, SUM, SUM_TEST]);
    let mut settings = Settings::load(project.top.to_str().unwrap().as_ref()).unwrap();
    settings.cache_directory = shared_cache().try_into().unwrap();
    settings.operators = vec!["add-to-sub".parse().unwrap()];
    let outcomes = Rc::new(RefCell::new(Vec::new()));
    let told = outcomes.clone();
    let events = Events::new(move |event| {
        if let Event::Judged { judgement, .. } = event {
            told.borrow_mut().push(judgement.unwrap().outcome);
        }
    });
    let mut session = Session::open(settings, events).await.unwrap();
    session.run().await.unwrap();
    project.write(SUM_TEST.0, &SUM_TEST.1.replace("Sum(2, 3) != 5", "Sum(2, 3) > 5"));
    session.run().await.unwrap();
    session.refresh().await.unwrap().run().await.unwrap();
    assert_eq!(outcomes.take(), [Outcome::Killed, Outcome::Killed, Outcome::Survived]);
}

#[test]
fn an_unknown_level_of_logging_is_refused() {
    let project = Project::new(&[GO_MOD, SUM]);
    finish(project.command("list").env("GO_MUTANTS_LOG", "loud")).failed_with("GOM", "set it to `debug`");
}
