# The desktop's image. "make desktop-image" builds agenc-guest beside this file, and then this.
ARG BASE=debian:trixie-slim
FROM $BASE

RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      xvfb openbox xterm xdotool xclip x11vnc novnc ffmpeg fonts-dejavu-core \
      chromium nodejs npm ca-certificates curl git procps \
 && npm install --global @playwright/mcp@0.0.86 \
 && rm -rf /var/lib/apt/lists/* /root/.npm \
 # The manager chooses the user, so these are for anyone.
 && mkdir -p -m 1777 /home/agent /tmp/.X11-unix

COPY agenc-guest start-desktop start-browser /usr/local/bin/
ENV HOME=/home/agent DISPLAY=:0 LANG=C.UTF-8
WORKDIR /home/agent
CMD ["start-desktop"]
