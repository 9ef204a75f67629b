//! Turns the ways that people ask for a change into one: a verb first, then its object.

use super::pattern;

/// A request that begins with its verb, if it has one.
pub(super) fn request(text: &str) -> String {
    let opening = pattern!(
        r"^(?: [\s,:] | (?: refactor | chore | todo | task | cleanup ) :
             | (?: please | kindly | also | first | now | just | and | let'?s | go\ ahead | (?:can|could|would|will)\ you
                 | (?:i|we) (?:'d\ like|\ would\ like|\ want|\ need|\ have) (?:\ you)?\ to | (?:we|you)\ should ) \b )*"
    );
    let rewrites = [
        (opening, ""),
        (pattern!(r"^(in(?:side)?\ [^\s,]+),?\ (.+?)\.?$"), "$2 $1"),
        (opening, ""),
        (pattern!(r"^(\S+)\ should\ be\ (?:called|named|renamed(?:\ to)?)\ "), "rename $1 to "),
        (
            pattern!(
                r"^(\S+)\ (?:needs|should\ (?:take|accept))\ (.*\b(?:param(?:eter)?|arg(?:ument)?)\b.*?)\.?$"
            ),
            "add $2 to $1",
        ),
        (pattern!(r"^get\ rid\ of\ "), "remove "),
    ];
    rewrites
        .into_iter()
        .fold(text.trim().to_owned(), |text, (form, plain)| form.replace(&text, plain).into_owned())
}

/// The same as a rename or a removal, for a request that has its reach if its name is a definition.
pub(super) fn as_mechanical(request: &str) -> Option<String> {
    let forms = [
        (
            pattern!(
                r"^replace\ (?:(?:all|the|every)\ )*(?:(?:calls?|uses?|usages?)\ (?:of|to)\ )?(\S+)\ (?:with|by)\ (\S+?)(?:\ everywhere)?\.?$"
            ),
            "rename $1 to $2",
        ),
        (
            pattern!(r"^[把将]\ *([!-~]+)\ *(?:函数|方法|类)?(?:改|替换)[成为]\ *([!-~]+)$"),
            "rename $1 to $2",
        ),
        (pattern!(r"^inline\ ((?:the\ )?\S+(?:\ function|\ method)?)$"), "remove $1"),
    ];
    forms
        .into_iter()
        .find(|(form, _)| form.is_match(request))
        .map(|(form, plain)| form.replace(request, plain).into_owned())
}
