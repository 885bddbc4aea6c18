use crate::*;

pub(super) fn apply(canvas: &mut Canvas, entry: &Entry) -> Option<()> {
    match &entry.event {
        Event::IssueLinked { goal, issue } => {
            canvas.goal_mut(*goal)?.issue = Some(issue.clone());
            canvas.issues.goals.insert(issue.id.clone(), *goal);
            canvas.issues.followed.extend((!issue.foreign).then_some(*goal));
        }
        Event::IssueChanged { goal, part } => {
            let issue = issue_of(canvas, *goal)?;
            issue.seen.insert(part.key.clone(), part.version.clone());
            issue.news.retain(|news| news.part.key != part.key);
            issue.numbered += 1;
            issue.news.push(IssueNews { number: issue.numbered, at: entry.at, part: part.clone() });
        }
        Event::IssuePartGone { goal, key } => {
            let issue = issue_of(canvas, *goal)?;
            issue.seen.remove(key);
            issue.news.retain(|news| news.part.key != *key);
        }
        Event::IssueRuledOn { goal, news, let_in } => {
            let issue = issue_of(canvas, *goal)?;
            let part = issue.news.remove(issue.news.iter().position(|it| it.number == *news)?).part;
            issue.untrusted |= *let_in && part.untrusted;
            issue.withheld &= !(*let_in && part.key == ISSUE_TEXT);
        }
        Event::IssueCommented { goal, comment } => {
            issue_of(canvas, *goal)?.comment = *comment;
            if *comment == StatusComment::Final {
                canvas.issues.followed.remove(goal);
            }
        }
        Event::IssuesTroubled { troubles } => canvas.issues.troubles = troubles.clone(),
        _ => {}
    }
    Some(())
}

fn issue_of(canvas: &mut Canvas, goal: GoalId) -> Option<&mut Issue> {
    canvas.goal_mut(goal)?.issue.as_mut()
}
