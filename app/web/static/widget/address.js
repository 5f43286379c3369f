// Foretaste's own address, which only a module can read off itself.

export const OWN_SERVER = new URL("../../../", import.meta.url).href;
