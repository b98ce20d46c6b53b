// Calls to the server, with its token if it has one.

export class Refusal extends Error {
  constructor(status, { error, field }) {
    super(error);
    Object.assign(this, { status, field });
  }
}

export const keepToken = (token) => sessionStorage.setItem("token", token);

// A fragment reaches no server's log. It is taken out of the address bar at once.
if (location.hash.startsWith("#token=")) {
  keepToken(decodeURIComponent(location.hash.slice("#token=".length)));
  history.replaceState(null, "", location.pathname);
}

export async function call(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token.replace(/[^!-~]/g, "")}` } : {};
  const response = await fetch(path, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer.");
  });
  if (response.ok) return response;
  const fallback = { error: `The server answered ${response.status}.` };
  throw new Refusal(response.status, await response.json().catch(() => fallback));
}

export const get = async (path) => (await call(path)).json();

export const post = async (path, body, signal) =>
  (await call(path, { method: "POST", body, signal })).json();
