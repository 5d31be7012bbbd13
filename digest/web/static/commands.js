// Slash commands. The page does a few itself, and the server the rest.

export const COMMANDS = {
  today: "Add a line to today's daily note",
  done: "Tick tasks by their numbers in the last list",
  undo: "Revert the last write",
  retry: "Answer the last question again",
  save: "Save this chat as a note",
  adopt: "Make a draft one of your own notes",
  scope: "Keep to a Folder/ or #tag, or all",
  new: "Start a new chat",
  chats: "Show past chats",
};

// "/usr/bin" is a question, not a command.
export function readCommand(line) {
  const match = line.match(/^\/([a-z]+)(?:\s+(.*))?$/s);
  return match && { name: match[1], argument: match[2] ?? "" };
}
