# avtrack on stock Jazzy, for robots that run another Ubuntu. See docs/install.md.
FROM ros:jazzy-ros-base
SHELL ["/bin/bash", "-c"]
WORKDIR /opt/avtrack

COPY . src/avtrack
RUN apt-get update && rosdep update --rosdistro jazzy \
    && rosdep install --from-paths src --ignore-src --rosdistro jazzy -y \
    && apt-get install -y --no-install-recommends python3-venv \
    && rm -rf /var/lib/apt/lists/*
RUN python3 -m venv --system-site-packages .venv \
    && .venv/bin/pip install --no-cache-dir -r src/avtrack/requirements/robot.txt
# Nodes get colcon's interpreter, so colcon must run on the environment's.
RUN source /opt/ros/jazzy/setup.bash && .venv/bin/python -m colcon build --merge-install && rm -rf build log

# The models are in the image, where any user finds them.
ENV XDG_CACHE_HOME=/opt/avtrack/cache
RUN source install/setup.bash && .venv/bin/python -m av_localization.models
RUN ln -s /opt/avtrack/install/lib/av_tracker/avtrack /usr/local/bin

# Relative paths, such as that of the recordings, lead into the mounted folder and outlast the container.
WORKDIR /data
ENTRYPOINT ["/bin/bash", "-c", "source /opt/avtrack/install/setup.bash && exec \"$@\"", "--"]
CMD ["ros2", "launch", "av_tracker", "demo.launch.py"]
